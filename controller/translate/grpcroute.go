package translate

import gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

type grpcRules []gatewayv1.GRPCRouteRule

// translate reads all but the matches as an HTTPRoute's, of which they are a subset.
func (specs grpcRules) translate(res *routeResolver) []rule {
	return translateRules(specs, func(r *rule, spec *gatewayv1.GRPCRouteRule) {
		r.action.GRPC = true
		r.readGRPCMatches(spec.Matches)
		r.readHTTPAction(res, &gatewayv1.HTTPRouteRule{
			Name:               spec.Name,
			Filters:            mapped(spec.Filters, asHTTPFilter),
			BackendRefs:        mapped(spec.BackendRefs, asHTTPBackend),
			SessionPersistence: spec.SessionPersistence,
		})
	})
}

func asHTTPBackend(ref gatewayv1.GRPCBackendRef) gatewayv1.HTTPBackendRef {
	return gatewayv1.HTTPBackendRef{BackendRef: ref.BackendRef, Filters: mapped(ref.Filters, asHTTPFilter)}
}

func asHTTPFilter(spec gatewayv1.GRPCRouteFilter) gatewayv1.HTTPRouteFilter {
	return gatewayv1.HTTPRouteFilter{
		Type:                   gatewayv1.HTTPRouteFilterType(spec.Type),
		RequestHeaderModifier:  spec.RequestHeaderModifier,
		ResponseHeaderModifier: spec.ResponseHeaderModifier,
		RequestMirror:          spec.RequestMirror,
		ExtensionRef:           spec.ExtensionRef,
	}
}
