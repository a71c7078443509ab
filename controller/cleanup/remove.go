package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (c cleaner) removeAll(ctx context.Context, kind string, list client.ObjectList, which ...client.ListOption) error {
	if err := c.list(ctx, kind, list, which...); err != nil {
		return err
	}
	var failures []error
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if object := item.(client.Object); object.GetDeletionTimestamp() == nil {
			failures = append(failures, c.remove(ctx, kind, object, client.Preconditions{UID: new(object.GetUID())}))
		}
		return ctx.Err()
	})
	return errors.Join(append(failures, err)...)
}

func (c cleaner) remove(ctx context.Context, kind string, object client.Object, how ...client.DeleteOption) error {
	key := client.ObjectKeyFromObject(object)
	switch err := patiently(func() error { return c.Client.Delete(ctx, object, how...) }); {
	case err == nil:
		c.say("Deleted %s %s", kind, key)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("delete %s %s: %w", kind, key, err)
	}
	return nil
}

// list finds nothing of a kind whose CRD is absent.
func (c cleaner) list(ctx context.Context, kind string, list client.ObjectList, which ...client.ListOption) error {
	err := patiently(func() error { return c.Client.List(ctx, list, which...) })
	if err == nil || meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("list objects of kind %s: %w", kind, err)
}

// patiently gets a request past a short hitch.
func patiently(request func() error) error {
	return retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 3, Steps: 4}, func(err error) bool {
		return apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err) ||
			utilnet.IsConnectionRefused(err) || utilnet.IsProbableEOF(err)
	}, request)
}
