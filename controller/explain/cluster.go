package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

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

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/source/cluster"
	"sluice.dev/sluice/controller/translate"
)

// reachTimeout is for the first answer. Lists of a large cluster may take longer.
const reachTimeout = 5 * time.Second

type clusterReader struct {
	client dynamic.Interface
	served meta.RESTMapper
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
	client, err := dynamic.NewForConfig(config)
	return &clusterReader{client, restmapper.NewDiscoveryRESTMapper(groups)}, err
}

func (r *clusterReader) each(ctx context.Context, kind schema.GroupKind, namespace, labels string, visit func(*unstructured.Unstructured) error) error {
	mapping, err := r.served.RESTMapping(kind)
	if err != nil {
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

// readAll leaves out Secrets.
func (r *clusterReader) readAll(ctx context.Context, ownNamespace string) ([]objects.Object, error) {
	kinds := slices.DeleteFunc(cluster.NodeKinds(ownNamespace), func(k cluster.Listed) bool { return k.Kind == "Secret" })
	found, errs := make([][]objects.Object, len(kinds)), make([]error, len(kinds))
	var lists sync.WaitGroup
	for i, kind := range kinds {
		lists.Go(func() { found[i], errs[i] = r.readKind(ctx, kind) })
	}
	lists.Wait()
	return slices.Concat(found...), errors.Join(errs...)
}

// readKind fails for a missing CRD where a node would wait for it: an answer without the policies would mislead.
func (r *clusterReader) readKind(ctx context.Context, kind cluster.Listed) (found []objects.Object, err error) {
	err = r.each(ctx, kind.GroupKind, kind.Namespace, "", func(item *unstructured.Unstructured) error {
		object := kind.Empty.DeepCopyObject().(objects.Object)
		found = append(found, object)
		return runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, object)
	})
	switch {
	case !meta.IsNoMatchError(err):
		return found, err
	case kind.Optional:
		return nil, nil
	}
	return nil, fmt.Errorf("the cluster does not serve %s, which Sluice needs", kind.GroupKind)
}
