package node

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

// copyPatience has room for a change of leader. A node cannot tell a Secret that is
// yet to be copied from one that does not exist.
const copyPatience = 5 * time.Second

// awaitingCopies is a source that lets a listener or a policy move to another Secret without
// refusing anybody. The edit, the new copy and the old copy's deletion come in any
// order, so it holds back the first until the second is there, and delays the third.
type awaitingCopies struct {
	objects.Source

	mu      sync.Mutex
	deliver func([]objects.Change)         // nil once Run has returned
	passed  map[objects.Key]objects.Object // Secrets and what names them; nil before the first batch
	held    map[objects.Key]heldChange
	alarm   *time.Timer
}

type heldChange struct {
	objects.Change
	until time.Time
}

func (a *awaitingCopies) Run(ctx context.Context, deliver func([]objects.Change)) error {
	a.deliver, a.held = deliver, map[objects.Key]heldChange{}
	a.alarm = time.AfterFunc(copyPatience, func() { a.take(nil) })
	a.alarm.Stop() // until something is held
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.deliver = nil
		a.alarm.Stop()
	}()
	return a.Source.Run(ctx, a.take)
}

func (a *awaitingCopies) take(changes []objects.Change) {
	a.mu.Lock()
	defer a.mu.Unlock()
	first, until := a.passed == nil, time.Now().Add(copyPatience)
	if first {
		a.passed, until = map[objects.Key]objects.Object{}, time.Time{}
	}
	var batch []objects.Change
	for _, change := range changes {
		if !a.hold(change, until) {
			batch = append(batch, change)
		}
	}
	if batch = append(batch, a.release()...); a.deliver != nil && (first || len(batch) > 0) {
		a.deliver(batch)
	}
}

// hold takes in the kinds that may have to wait. A later change keeps an earlier one's deadline.
func (a *awaitingCopies) hold(change objects.Change, until time.Time) bool {
	key := objects.KeyOf(change.Object)
	switch change.Object.(type) {
	case *corev1.Secret:
		if !change.Deleted {
			a.passed[key] = change.Object
			delete(a.held, key)
			return false
		}
	case *gatewayv1.Gateway, *gatewayv1.ListenerSet, *api.EdgePolicy:
	default:
		return false
	}
	if earlier, found := a.held[key]; found {
		until = earlier.until
	}
	a.held[key] = heldChange{change, until}
	return true
}

// release gives the held changes that need wait no longer, and sets the alarm for the rest.
func (a *awaitingCopies) release() (batch []objects.Change) {
	soonest := copyPatience
	for key, change := range a.held {
		if left := time.Until(change.until); left > 0 && a.mustWait(change.Change, a.passed[key]) {
			soonest = min(soonest, left)
			continue
		}
		batch = append(batch, change.Change)
		delete(a.held, key)
		if a.passed[key] = change.Object; change.Deleted {
			delete(a.passed, key)
		}
	}
	if len(a.held) > 0 {
		a.alarm.Reset(soonest)
	}
	return batch
}

func (a *awaitingCopies) mustWait(change objects.Change, before objects.Object) bool {
	if _, isSecret := change.Object.(*corev1.Secret); change.Deleted || !mayWait(change.Object, before) {
		return isSecret
	}
	namedBefore := sets.New(translate.SecretsNamedBy(before)...)
	return slices.ContainsFunc(translate.SecretsNamedBy(change.Object), func(secret types.NamespacedName) bool {
		return !namedBefore.Has(secret) && a.passed[objects.Key{Type: reflect.TypeFor[*corev1.Secret](), NamespacedName: secret}] == nil
	})
}

// mayWait spares a new Gateway, which has no traffic to lose. A new ListenerSet may take a
// host from a broader listener. A policy waits only if nothing but its Secret has changed,
// as any other edit may be meant to shut somebody out.
func mayWait(object, before objects.Object) bool {
	switch now := object.(type) {
	case *gatewayv1.Gateway:
		return before != nil
	case *api.EdgePolicy:
		old, existed := before.(*api.EdgePolicy)
		if !existed || old.Spec.BasicAuth == nil || now.Spec.BasicAuth == nil {
			return false
		}
		moved := old.Spec.DeepCopy()
		moved.BasicAuth.SecretRef = now.Spec.BasicAuth.SecretRef
		return reflect.DeepEqual(*moved, now.Spec)
	}
	return true
}
