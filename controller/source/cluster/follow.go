package cluster

import (
	"context"
	"errors"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// follow keeps a mirror up to date until ctx ends or the resource is not served any
// more. It runs a bare reflector because an informer's back-off cannot be set.
func (v *supervisor) follow(ctx context.Context, m *mirror, resource schema.GroupVersionResource) {
	reflector, err := v.newReflector(m, resource)
	if err != nil {
		v.log.Error("cannot watch", "kind", m.Kind, "error", err)
		return
	}
	var reported string
	_ = backoff(retryPause).DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := reflector.ListAndWatchWithContext(ctx)
		_, outage := errors.AsType[*url.Error](err)
		switch {
		case err == nil || ctx.Err() != nil || apierrors.IsResourceExpired(err):
			reported = ""
		case apierrors.IsNotFound(err):
			v.log.Warn("a kind's version is not served any more; looking for another", "kind", m.Kind, "version", resource.Version)
		case !outage && err.Error() != reported:
			reported = err.Error()
			v.log.Warn("cannot watch", "kind", m.Kind, "error", err)
		}
		return apierrors.IsNotFound(err), nil
	})
}

func (v *supervisor) newReflector(m *mirror, resource schema.GroupVersionResource) (*toolscache.Reflector, error) {
	client, err := v.clientFor(m.kind, resource.GroupVersion())
	if err != nil {
		return nil, err
	}
	source := toolscache.NewFilteredListWatchFromClient(client, resource.Resource, m.namespace, func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = m.labels, m.fields
		if v.role == Controller && options.ResourceVersion == "0" {
			// A lagging API server would answer that, and a Gateway that it lacked would lose its Service.
			options.ResourceVersion = ""
		}
	})
	return toolscache.NewReflectorWithOptions(source, m.object, m, toolscache.ReflectorOptions{Name: m.Kind, Backoff: backoff(retryPause)}), nil
}

// clientFor decodes the given version straight into the kind's Go type.
func (v *supervisor) clientFor(k kind, version schema.GroupVersion) (rest.Interface, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(version, k.object, k.list)
	metav1.AddToGroupVersion(scheme, version)
	return apiutil.RESTClientForGVK(version.WithKind(k.Kind), false, false, v.config, serializer.NewCodecFactory(scheme), v.watching)
}
