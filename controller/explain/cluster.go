package explain

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/pager"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

// clusterKinds are a node's, but for Secrets. Any served version fits the type of the one given.
var clusterKinds = map[schema.GroupVersion][]string{
	corev1.SchemeGroupVersion:      {"Namespace", "Service", "ConfigMap"},
	discoveryv1.SchemeGroupVersion: {"EndpointSlice"},
	api.GroupVersion:               {"Placement", kindEdgePolicy},
	schema.GroupVersion(gatewayv1.GroupVersion): {
		"GatewayClass", "Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute", "ReferenceGrant", "BackendTLSPolicy",
	},
}

// reachTimeout is for the first answer. Lists of a large cluster may take longer.
const reachTimeout = 5 * time.Second

type clusterReader struct {
	client dynamic.Interface
	served meta.RESTMapper
	scheme *runtime.Scheme
}

// ReadCluster lists what the nodes watch, once. planOf reads a node's arguments.
func ReadCluster(ctx context.Context, config *rest.Config, planOf func(arguments []string) (address.Plan, bool)) (*Site, error) {
	r, err := newClusterReader(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w", config.Host, err)
	}
	namespace, plan, err := r.findNodes(ctx, planOf)
	if err != nil {
		return nil, err
	}
	loaded, err := r.readAll(ctx, namespace)
	if err != nil {
		return nil, err
	}
	written := readStatuses(loaded)
	secrets, err := standIns(written.soundSecrets(loaded))
	site := NewSite(append(loaded, secrets...), translate.Options{Plan: plan})
	site.statuses = written
	return site, err
}

func newClusterReader(ctx context.Context, config *rest.Config) (*clusterReader, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS, config.WarningHandler = time.Minute, -1, rest.NoWarnings{}
	finder, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	if err := finder.RESTClient().Get().AbsPath("/version").Timeout(reachTimeout).MaxRetries(0).Do(ctx).Error(); err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(finder)
	if err != nil {
		return nil, err
	}
	r := &clusterReader{served: restmapper.NewDiscoveryRESTMapper(groups), scheme: runtime.NewScheme()}
	r.client, err = dynamic.NewForConfig(config)
	return r, errors.Join(err, corev1.AddToScheme(r.scheme), discoveryv1.AddToScheme(r.scheme), api.AddToScheme(r.scheme), gatewayv1.Install(r.scheme))
}

// each visits nothing for a kind that has no CRD.
func (r *clusterReader) each(ctx context.Context, kind schema.GroupKind, namespace, labels string, visit func(*unstructured.Unstructured) error) error {
	mapping, err := r.served.RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return r.client.Resource(mapping.Resource).Namespace(namespace).List(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: labels}, func(item runtime.Object) error { return visit(item.(*unstructured.Unstructured)) })
}

func (r *clusterReader) findNodes(ctx context.Context, planOf func([]string) (address.Plan, bool)) (namespace string, plan address.Plan, err error) {
	err = r.each(ctx, schema.GroupKind{Group: "apps", Kind: "DaemonSet"}, "", api.NodePodSelector, func(set *unstructured.Unstructured) error {
		containers, _, _ := unstructured.NestedSlice(set.Object, "spec", "template", "spec", "containers")
		for _, container := range containers {
			fields, _ := container.(map[string]any)
			arguments, _, _ := unstructured.NestedStringSlice(fields, "args")
			if found, ok := planOf(arguments); ok && (namespace == "" || set.GetNamespace() == api.DefaultNamespace) {
				namespace, plan = set.GetNamespace(), found
			}
		}
		return nil
	})
	if err == nil && namespace == "" {
		err = fmt.Errorf("the cluster has no DaemonSet of Sluice's (%s); name manifests with -f PATH", api.NodePodSelector)
	}
	return namespace, plan, err
}

func (r *clusterReader) readAll(ctx context.Context, ownNamespace string) (loaded []objects.Object, err error) {
	var lists sync.WaitGroup
	var mu sync.Mutex
	for version, kinds := range clusterKinds {
		for _, kind := range kinds {
			lists.Go(func() {
				found, listErr := r.readKind(ctx, version.WithKind(kind), map[string]string{"Placement": ownNamespace}[kind])
				mu.Lock()
				defer mu.Unlock()
				loaded, err = append(loaded, found...), errors.Join(err, listErr)
			})
		}
	}
	lists.Wait()
	return loaded, err
}

func (r *clusterReader) readKind(ctx context.Context, kind schema.GroupVersionKind, namespace string) (found []objects.Object, err error) {
	err = r.each(ctx, kind.GroupKind(), namespace, "", func(item *unstructured.Unstructured) error {
		object, err := r.scheme.New(kind)
		if err != nil {
			return err
		}
		found = append(found, object.(objects.Object))
		return runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, object)
	})
	return found, err
}
