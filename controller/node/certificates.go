package node

import (
	"context"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
)

// copyPatience has room for a change of leader. A node cannot tell a Secret that is
// yet to be copied from one that does not exist.
const copyPatience = 5 * time.Second

// awaitingCopies is a source that lets a listener move to another Secret without
// refusing a handshake. The edit, the new copy and the old copy's deletion come in any
// order, so it holds back the first until the second is there, and delays the third.
type awaitingCopies struct {
	objects.Source

	mu      sync.Mutex
	deliver func([]objects.Change)         // nil once Run has returned
	passed  map[objects.Key]objects.Object // Secrets, Gateways and ListenerSets; nil before the first batch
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
	case *gatewayv1.Gateway, *gatewayv1.ListenerSet:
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

// mustWait spares a new Gateway, which has no traffic to lose. A new ListenerSet may
// take a host from a broader listener.
func (a *awaitingCopies) mustWait(change objects.Change, before objects.Object) bool {
	_, isSecret := change.Object.(*corev1.Secret)
	_, isGateway := change.Object.(*gatewayv1.Gateway)
	if change.Deleted || isGateway && before == nil {
		return isSecret
	}
	for secret := range secretsOf(change.Object).Difference(secretsOf(before)) {
		if a.passed[objects.Key{Type: reflect.TypeFor[*corev1.Secret](), NamespacedName: secret}] == nil {
			return true
		}
	}
	return false
}

func secretsOf(object objects.Object) sets.Set[types.NamespacedName] {
	names := sets.New[types.NamespacedName]()
	for _, ref := range certificateRefs(object) {
		namespace := ptr.Deref(ref.Namespace, gatewayv1.Namespace(object.GetNamespace()))
		names.Insert(types.NamespacedName{Namespace: string(namespace), Name: string(ref.Name)})
	}
	return names
}

func certificateRefs(object objects.Object) (refs []gatewayv1.SecretObjectReference) {
	var none gatewayv1.ListenerTLSConfig
	switch o := object.(type) {
	case *gatewayv1.Gateway:
		for _, l := range o.Spec.Listeners {
			refs = append(refs, ptr.Deref(l.TLS, none).CertificateRefs...)
		}
		if tls := o.Spec.TLS; tls != nil && tls.Backend != nil && tls.Backend.ClientCertificateRef != nil {
			refs = append(refs, *tls.Backend.ClientCertificateRef)
		}
	case *gatewayv1.ListenerSet:
		for _, l := range o.Spec.Listeners {
			refs = append(refs, ptr.Deref(l.TLS, none).CertificateRefs...)
		}
	}
	return refs
}
