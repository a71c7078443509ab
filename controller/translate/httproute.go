package translate

import (
	"fmt"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

func readHTTPRoute(object *gatewayv1.HTTPRoute) *routeSpec {
	return &routeSpec{
		meta:      metaOf(object),
		id:        ID{kindHTTPRoute, object.Namespace, object.Name},
		common:    &object.Spec.CommonRouteSpec,
		hostnames: object.Spec.Hostnames,
		rules:     httpRules(object.Spec.Rules),
	}
}

type httpRules []gatewayv1.HTTPRouteRule

func (specs httpRules) translate(res *resolver) []rule {
	if len(specs) == 0 {
		specs = httpRules{{}}
	}
	rules := make([]rule, len(specs))
	for i := range specs {
		rules[i].readHTTP(res, &specs[i])
	}
	return rules
}

func (r *rule) readHTTP(res *resolver, spec *gatewayv1.HTTPRouteRule) {
	r.action.Name = string(orZero(spec.Name))
	r.readHTTPMatches(spec.Matches)
	r.action.Filters = r.readHTTPFilters(spec, "filters", spec.Filters)
	for i, ref := range spec.BackendRefs {
		filters := r.readHTTPFilters(spec, fmt.Sprintf("backendRefs[%d].filters", i), ref.Filters)
		r.invalid.add(checkAfter(r.action.Filters, filters), "backendRefs[%d].filters", i)
		r.addBackend(res, ref.BackendRef, filters)
	}
	r.readTimeouts(orZero(spec.Timeouts))
	if spec.Retry != nil {
		r.invalid.add(unsupported("retries are not supported"), "retry")
	}
	if spec.SessionPersistence != nil {
		r.invalid.add(unsupported("session persistence is not supported"), "sessionPersistence")
	}
}

func (r *rule) readTimeouts(spec gatewayv1.HTTPRouteTimeouts) {
	r.action.Timeouts = config.Timeouts{
		Set:            spec.Request != nil || spec.BackendRequest != nil,
		Request:        r.readDuration("timeouts.request", spec.Request),
		BackendRequest: r.readDuration("timeouts.backendRequest", spec.BackendRequest),
	}
}

func (r *rule) readDuration(field string, text *gatewayv1.Duration) time.Duration {
	if text == nil {
		return 0
	}
	duration, err := time.ParseDuration(string(*text))
	if err != nil || duration < 0 {
		r.invalid.add(unsupported("%q is not a duration", *text), "%s", field)
	}
	return duration
}
