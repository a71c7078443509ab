package admission

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"sluice.dev/sluice/controller/api"
)

var (
	// Any other field of an EdgePolicy's spec may be meant to keep somebody out, misspelt or not.
	mildFields  = []string{"targetRefs", "clients", "rateLimits", "limits"}
	targetKinds = []string{"Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"}
)

// lockOf gives a policy of nothing but targets for a manifest, valid or not, that may be
// meant to keep somebody out. It has no targets unless all can be read.
func lockOf(u *unstructured.Unstructured) *api.EdgePolicy {
	if !mayBeEdgePolicy(u.GroupVersionKind()) || isOtherKindOfOurs(u) {
		return nil
	}
	spec, _ := u.Object["spec"].(map[string]any)
	others := slices.DeleteFunc(slices.Collect(maps.Keys(spec)), func(name string) bool { return slices.Contains(mildFields, name) })
	if len(others) == 0 && len(spec) > 1 {
		return nil
	}
	lock := &api.EdgePolicy{}
	_, errs := decodeInto(lock, map[string]any{"metadata": u.Object["metadata"], "spec": map[string]any{"targetRefs": spec["targetRefs"]}})
	if len(errs) > 0 || slices.ContainsFunc(lock.Spec.TargetRefs, isUnclear) {
		lock.Spec.TargetRefs = nil
	}
	lock.Namespace = cmp.Or(lock.Namespace, metav1.NamespaceDefault)
	return lock
}

func isOtherKindOfOurs(u *unstructured.Unstructured) bool {
	return u.GetKind() != edgePolicyKind && scheme().Recognizes(u.GroupVersionKind())
}

func isUnclear(ref api.TargetRef) bool {
	return ref.Name == "" || !slices.Contains(targetKinds, ref.Kind)
}
