package provision

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"sluice.dev/sluice/controller/provision/internal/keep"
)

var serviceKind = keep.Kind[*corev1.Service]{
	Name: "Service", Writers: 8, // one namespace's slow webhook must not occupy them all
	New:     func() *corev1.Service { return &corev1.Service{} },
	Ours:    func(service *corev1.Service) bool { return isLabelledOurs(service) },
	Reclaim: func(have, want *corev1.Service) bool { return isOurMaking(have) && gatewayOf(have) == gatewayOf(want) },
	Merge:   mergeService,
	Replace: mustReplaceService,
}

// Some load balancers' controllers and webhooks fill in these fields, so they are ours
// only where we have set them.
const (
	ownedIP    = "spec:loadBalancerIP"
	ownedClass = "spec:loadBalancerClass"
)

func sharedFieldsSet(spec *corev1.ServiceSpec) (fields []string) {
	if spec.LoadBalancerIP != "" {
		fields = append(fields, ownedIP)
	}
	if spec.LoadBalancerClass != nil {
		fields = append(fields, ownedClass)
	}
	return fields
}

func ownsField(have, want *corev1.Service, field string) bool {
	return slices.Contains(ownedIn(&have.ObjectMeta), field) || slices.Contains(ownedIn(&want.ObjectMeta), field)
}

func mustReplaceService(have, want *corev1.Service) bool {
	if isHeadless(have) != isHeadless(want) {
		return true
	}
	return isLoadBalancer(have) && isLoadBalancer(want) && ownsField(have, want, ownedClass) &&
		!ptr.Equal(have.Spec.LoadBalancerClass, want.Spec.LoadBalancerClass)
}

// mergeService leaves it to the API server to drop what a new type has no use for.
func mergeService(into, want *corev1.Service) {
	spec := &into.Spec
	if ownsField(into, want, ownedIP) {
		spec.LoadBalancerIP = want.Spec.LoadBalancerIP
	}
	if ownsField(into, want, ownedClass) {
		spec.LoadBalancerClass = want.Spec.LoadBalancerClass
	}
	mergeMeta(&into.ObjectMeta, &want.ObjectMeta)
	spec.Type, spec.Selector, spec.ExternalName = want.Spec.Type, nil, ""
	spec.LoadBalancerSourceRanges = want.Spec.LoadBalancerSourceRanges
	spec.IPFamilyPolicy = cmp.Or(want.Spec.IPFamilyPolicy, spec.IPFamilyPolicy)
	spec.ExternalTrafficPolicy = cmp.Or(want.Spec.ExternalTrafficPolicy, spec.ExternalTrafficPolicy)
	spec.Ports = withNodePorts(want.Spec, spec.Ports)
}

func withNodePorts(want corev1.ServiceSpec, had []corev1.ServicePort) []corev1.ServicePort {
	type key struct {
		port     int32
		protocol corev1.Protocol
	}
	allocated, ports := map[key]int32{}, slices.Clone(want.Ports)
	for _, port := range had {
		allocated[key{port.Port, port.Protocol}] = port.NodePort
	}
	for i, port := range ports {
		if want.Type != corev1.ServiceTypeClusterIP {
			ports[i].NodePort = allocated[key{port.Port, port.Protocol}]
		}
	}
	return ports
}

func isHeadless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }

func isLoadBalancer(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer
}
