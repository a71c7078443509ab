package keep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	// errNotYet is a reason to try again that is nobody's fault.
	errNotYet    = errors.New("it is being changed or deleted")
	errForeign   = errors.New("one of that name exists and is not Sluice's")
	errOverruled = errors.New("an admission webhook has altered a field that cannot be changed back")
	errUndone    = errors.New("the API server or an admission webhook undoes the change")
)

func (k *Keeper[T]) inOrder(have, want T) bool {
	switch {
	case isNil(want):
		return isNil(have) || have.GetDeletionTimestamp() != nil
	case isNil(have) || have.GetDeletionTimestamp() != nil || k.mustReplace(have, want):
		return false
	}
	return equality.Semantic.DeepEqual(have, k.merged(have, want))
}

func (k *Keeper[T]) mustReplace(have, want T) bool {
	return k.kind.Replace != nil && k.kind.Replace(have, want)
}

func (k *Keeper[T]) merged(have, want T) T {
	merged := clone(have)
	k.kind.Merge(merged, want)
	return merged
}

func (k *Keeper[T]) write(ctx context.Context, key types.NamespacedName, e entry[T]) error {
	have := k.kind.New()
	switch err := k.options.Client.Get(ctx, key, have); {
	case apierrors.IsNotFound(err):
		return k.create(ctx, e.want)
	case err != nil:
		return err
	case isNil(e.want) && !k.isOurs(have, e.uid):
		return nil
	case !k.isOurs(have, e.uid) && (k.kind.Reclaim == nil || !k.kind.Reclaim(have, e.want)):
		return errForeign
	case k.inOrder(have, e.want):
		return nil
	case have.GetDeletionTimestamp() != nil:
		return errNotYet
	case isNil(e.want):
		return k.remove(ctx, have)
	case k.mustReplace(have, e.want) && errors.Is(e.failure, errOverruled) && !e.tried.IsZero():
		return errOverruled // a webhook may let the trial pass, and load balancers cost money
	case k.mustReplace(have, e.want):
		return k.replace(ctx, have, e.want)
	}
	return k.patch(ctx, have, e.want)
}

func (k *Keeper[T]) create(ctx context.Context, want T, how ...client.CreateOption) error {
	if isNil(want) {
		return nil
	}
	result := clone(want)
	switch err := k.options.Client.Create(ctx, result, how...); {
	case apierrors.IsAlreadyExists(err):
		return errNotYet
	case err == nil && k.mustReplace(result, want):
		return errOverruled
	default:
		return err
	}
}

// replace deletes nothing until a dry run shows that want would be taken as it is: a
// load balancer's address does not come back. The trial has a name of its own, as one
// in use would hide the result, and always the same, as a refusal may quote it.
func (k *Keeper[T]) replace(ctx context.Context, have, want T) error {
	trial := clone(want)
	sum := sha256.Sum256([]byte(want.GetName()))
	trial.SetName(fmt.Sprintf("sluice-trial-%x", sum[:4]))
	if err := k.create(ctx, trial, client.DryRunAll); err != nil {
		return err
	}
	if err := k.remove(ctx, have); err != nil {
		return err
	}
	return k.create(ctx, want)
}

func (k *Keeper[T]) remove(ctx context.Context, have T) error {
	return unlessOvertaken(client.IgnoreNotFound(k.options.Client.Delete(ctx, have, client.Preconditions{UID: new(have.GetUID())})))
}

func (k *Keeper[T]) patch(ctx context.Context, have, want T) error {
	result := k.merged(have, clone(want)) // the reply is decoded into it
	if err := k.options.Client.Patch(ctx, result, client.MergeFromWithOptions(have, client.MergeFromWithOptimisticLock{})); err != nil {
		return unlessOvertaken(err)
	}
	if !k.inOrder(result, want) {
		return errUndone
	}
	return nil
}

func unlessOvertaken(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errNotYet
	}
	return err
}

func clone[T Object](object T) T { return object.DeepCopyObject().(T) }
