package translate

import (
	"fmt"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

type httpRules []gatewayv1.HTTPRouteRule

func (specs httpRules) translate(res *routeResolver) []rule {
	return translateRules(specs, func(r *rule, spec *gatewayv1.HTTPRouteRule) {
		r.readHTTPMatches(spec.Matches)
		r.readHTTPAction(res, spec)
	})
}

func (r *rule) readHTTPAction(res *routeResolver, spec *gatewayv1.HTTPRouteRule) {
	r.action.Name = string(orZero(spec.Name))
	r.action.Filters = r.readHTTPFilters(res, spec, "filters", spec.Filters)
	for i, ref := range spec.BackendRefs {
		filters := r.readHTTPFilters(res, spec, fmt.Sprintf("backendRefs[%d].filters", i), ref.Filters)
		r.invalid.add(checkAfter(r.action.Filters, filters), "backendRefs[%d].filters", i)
		r.addBackend(res, ref.BackendRef, filters)
	}
	r.readTimeouts(orZero(spec.Timeouts))
	if spec.Retry != nil {
		r.readRetry(spec.Retry)
	}
	if spec.SessionPersistence != nil {
		r.readSession(res.from, spec.SessionPersistence)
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

// Since a retry repeats any method, a route that does not say gets only one.
const (
	defaultRetries = 1
	maxRetries     = 100
	defaultBackoff = gatewayv1.Duration("25ms")
)

func (r *rule) readRetry(spec *gatewayv1.HTTPRouteRetry) {
	retry := &config.Retry{
		Attempts: ptr.Deref(spec.Attempts, defaultRetries),
		Backoff:  r.readDuration("retry.backoff", new(ptr.Deref(spec.Backoff, defaultBackoff))),
	}
	if retry.Attempts < 1 || retry.Attempts > maxRetries {
		r.invalid.add(unsupported("%d is not from 1 to %d", retry.Attempts, maxRetries), "retry.attempts")
	}
	for i, code := range spec.Codes {
		if code < 400 || code > 599 {
			r.invalid.add(unsupported("%d is not from 400 to 599", code), "retry.codes[%d]", i)
		} else {
			retry.Codes = appendNew(retry.Codes, int(code))
		}
	}
	r.action.Retry = retry
}
