package translate

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// streamRules are those of a TLSRoute, TCPRoute or UDPRoute, which are alike.
type streamRules []gatewayv1.TCPRouteRule

func readStreamRules[Rule gatewayv1.TLSRouteRule | gatewayv1.TCPRouteRule | gatewayv1.UDPRouteRule](specs []Rule) streamRules {
	return mapped(specs, func(spec Rule) gatewayv1.TCPRouteRule { return gatewayv1.TCPRouteRule(spec) })
}

// translate gives exactly one rule a match. Older versions of the API allow
// more rules, but no way to choose between them.
func (specs streamRules) translate(res *routeResolver) []rule {
	return translateRules(specs, func(r *rule, spec *gatewayv1.TCPRouteRule) {
		r.action.Name = string(orZero(spec.Name))
		if r.action.Index > 0 {
			r.invalid = unsupported("the first rule takes all traffic")
			return
		}
		r.matches = []matcher.Match{{}}
		for _, ref := range spec.BackendRefs {
			r.addBackend(res, ref, config.Filters{})
		}
	})
}
