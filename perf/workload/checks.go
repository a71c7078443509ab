package workload

import (
	"cmp"
	"net/http"
	"net/url"
)

// maxChecks bounds how many of the requests, and of the routes, are checked.
const maxChecks = 12

// Checks returns the requests whose answers are inspected: some of the load's
// own, and some aimed at the routes, so that no gateway gets away with fewer rules.
func (w Workload) Checks() []Request {
	checks := spaced(w.Requests)
	if w.Protocol == GRPC || w.Feature != "" || w.Own != nil {
		return checks // a plain request would not get through
	}
	for _, route := range spaced(w.Routes) {
		checks = append(checks, route.request())
	}
	return checks
}

// request returns the plainest request that meets the route's conditions.
func (r Route) request() Request {
	query := url.Values{}
	for _, parameter := range r.Query {
		query.Set(parameter.Name, parameter.Value)
	}
	uri := url.URL{Path: r.Prefix, RawQuery: query.Encode()}
	return Request{Method: cmp.Or(r.Method, http.MethodGet), URI: uri.String(), Headers: r.Headers, Backend: r.Backend}
}

// spaced returns at most maxChecks of all, evenly spaced.
func spaced[T any](all []T) []T {
	some := make([]T, min(len(all), maxChecks))
	for i := range some {
		some[i] = all[i*len(all)/len(some)]
	}
	return some
}
