package translate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// namespaceFilter says where routes or ListenerSets may attach from. The zero
// value admits none.
type namespaceFilter struct {
	from     gatewayv1.FromNamespaces
	home     string
	selector labels.Selector
}

func newNamespaceFilter(home string, from gatewayv1.FromNamespaces, spec *metav1.LabelSelector) (namespaceFilter, problems) {
	if from != gatewayv1.NamespacesFromSelector {
		return namespaceFilter{from: from, home: home}, nil
	}
	if spec == nil {
		return namespaceFilter{}, unsupported("is required when from is Selector")
	}
	selector, err := namespaceSelector(spec)
	if err != nil {
		return namespaceFilter{}, unsupported("%v", err)
	}
	return namespaceFilter{from: from, selector: selector}, nil
}

// namespaceSelector spells matchLabels out in order first. The library ranges
// over that map, so which of several errors it gave would vary between runs.
func namespaceSelector(spec *metav1.LabelSelector) (labels.Selector, error) {
	var all []metav1.LabelSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(spec.MatchLabels)) {
		all = append(all, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{spec.MatchLabels[key]},
		})
	}
	return metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: append(all, spec.MatchExpressions...)})
}

// admits waits for a cluster's Namespace to arrive: without its labels, it
// would pass a selector that is meant to keep it out.
func (res *resolver) admits(filter namespaceFilter, namespace string) bool {
	if filter.from != gatewayv1.NamespacesFromSelector {
		return filter.from == gatewayv1.NamespacesFromAll || filter.from == gatewayv1.NamespacesFromSame && namespace == filter.home
	}
	own, exists := res.inputs.namespaces.Get(res.reader, namespace)
	return (exists || res.options.AnyClass) && filter.selector.Matches(labels.Merge(own, labels.Set{corev1.LabelMetadataName: namespace}))
}
