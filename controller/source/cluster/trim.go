package cluster

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
)

// A field that this file does not keep costs no memory and wakes nobody when
// it changes. It is also invisible to the translator.

func trimMeta(m *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:         m.Namespace,
		Name:              m.Name,
		CreationTimestamp: m.CreationTimestamp,
		ResourceVersion:   m.ResourceVersion,
	}
}

// trimGatewayMeta is for the kinds whose generation is named in conditions or reports.
func trimGatewayMeta(m *metav1.ObjectMeta) metav1.ObjectMeta {
	trimmed := trimMeta(m)
	trimmed.Generation = m.Generation
	return trimmed
}

func trimNamespace(n *corev1.Namespace) *corev1.Namespace {
	trimmed := &corev1.Namespace{ObjectMeta: trimMeta(&n.ObjectMeta)}
	trimmed.Labels = n.Labels
	return trimmed
}

func trimService(s *corev1.Service) *corev1.Service {
	return &corev1.Service{ObjectMeta: trimMeta(&s.ObjectMeta), Spec: s.Spec}
}

func trimConfigMap(c *corev1.ConfigMap) *corev1.ConfigMap {
	const caKey = "ca.crt"
	return &corev1.ConfigMap{ObjectMeta: trimMeta(&c.ObjectMeta), Data: only(c.Data, caKey), BinaryData: only(c.BinaryData, caKey)}
}

func trimSecret(s *corev1.Secret) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: trimMeta(&s.ObjectMeta), Data: only(s.Data, corev1.TLSCertKey, corev1.TLSPrivateKeyKey, api.UsersKey)}
}

func trimSecretCopy(s *corev1.Secret) *corev1.Secret {
	trimmed := trimSecret(s)
	trimmed.Annotations = only(s.Annotations, api.CopyOfAnnotation)
	return trimmed
}

func trimPlacement(p *api.Placement) *api.Placement {
	return &api.Placement{ObjectMeta: trimGatewayMeta(&p.ObjectMeta), Spec: p.Spec}
}

func only[V any](all map[string]V, keys ...string) (kept map[string]V) {
	for _, key := range keys {
		if value, ok := all[key]; ok {
			if kept == nil {
				kept = map[string]V{}
			}
			kept[key] = value
		}
	}
	return kept
}

func trimEndpointSlice(s *discoveryv1.EndpointSlice) *discoveryv1.EndpointSlice {
	trimmed := &discoveryv1.EndpointSlice{ObjectMeta: trimMeta(&s.ObjectMeta), AddressType: s.AddressType, Ports: s.Ports}
	trimmed.Labels = only(s.Labels, discoveryv1.LabelServiceName, discoveryv1.LabelManagedBy)
	trimmed.Endpoints = make([]discoveryv1.Endpoint, len(s.Endpoints))
	for i, endpoint := range s.Endpoints {
		trimmed.Endpoints[i] = trimEndpoint(endpoint)
	}
	return trimmed
}

func trimEndpoint(e discoveryv1.Endpoint) discoveryv1.Endpoint {
	trimmed := discoveryv1.Endpoint{Addresses: e.Addresses, Conditions: e.Conditions, NodeName: e.NodeName, Hints: e.Hints}
	if e.TargetRef != nil {
		trimmed.TargetRef = &corev1.ObjectReference{Name: e.TargetRef.Name, UID: e.TargetRef.UID}
	}
	return trimmed
}

func trimGatewayClass(c *gatewayv1.GatewayClass) *gatewayv1.GatewayClass {
	return &gatewayv1.GatewayClass{ObjectMeta: trimGatewayMeta(&c.ObjectMeta), Spec: c.Spec}
}

func trimGateway(g *gatewayv1.Gateway) *gatewayv1.Gateway {
	trimmed := &gatewayv1.Gateway{ObjectMeta: trimGatewayMeta(&g.ObjectMeta), Spec: g.Spec}
	trimmed.UID = g.UID
	return trimmed
}

func trimHTTPRoute(r *gatewayv1.HTTPRoute) *gatewayv1.HTTPRoute {
	return &gatewayv1.HTTPRoute{ObjectMeta: trimGatewayMeta(&r.ObjectMeta), Spec: r.Spec}
}

func trimGRPCRoute(r *gatewayv1.GRPCRoute) *gatewayv1.GRPCRoute {
	return &gatewayv1.GRPCRoute{ObjectMeta: trimGatewayMeta(&r.ObjectMeta), Spec: r.Spec}
}

func trimTLSRoute(r *gatewayv1.TLSRoute) *gatewayv1.TLSRoute {
	return &gatewayv1.TLSRoute{ObjectMeta: trimGatewayMeta(&r.ObjectMeta), Spec: r.Spec}
}

func trimTCPRoute(r *gatewayv1.TCPRoute) *gatewayv1.TCPRoute {
	return &gatewayv1.TCPRoute{ObjectMeta: trimGatewayMeta(&r.ObjectMeta), Spec: r.Spec}
}

func trimUDPRoute(r *gatewayv1.UDPRoute) *gatewayv1.UDPRoute {
	return &gatewayv1.UDPRoute{ObjectMeta: trimGatewayMeta(&r.ObjectMeta), Spec: r.Spec}
}

func trimListenerSet(s *gatewayv1.ListenerSet) *gatewayv1.ListenerSet {
	return &gatewayv1.ListenerSet{ObjectMeta: trimGatewayMeta(&s.ObjectMeta), Spec: s.Spec}
}

func trimBackendTLSPolicy(p *gatewayv1.BackendTLSPolicy) *gatewayv1.BackendTLSPolicy {
	return &gatewayv1.BackendTLSPolicy{ObjectMeta: trimGatewayMeta(&p.ObjectMeta), Spec: p.Spec}
}

func trimEdgePolicy(p *api.EdgePolicy) *api.EdgePolicy {
	return &api.EdgePolicy{ObjectMeta: trimGatewayMeta(&p.ObjectMeta), Spec: p.Spec}
}

func trimReferenceGrant(g *gatewayv1.ReferenceGrant) *gatewayv1.ReferenceGrant {
	return &gatewayv1.ReferenceGrant{ObjectMeta: trimMeta(&g.ObjectMeta), Spec: g.Spec}
}
