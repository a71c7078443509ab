package proxy

import (
	"math/bits"
	"net/http"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/filter"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/matcher"
)

// route takes a new request as far as a backend or an answer.
func (x *exchange) route() {
	routing := x.proxy.routing.Load()
	x.port, x.services = routing.Port(x.client.Local), routing.services
	x.identify()
	x.observeRequest()
	if x.request.Path == "*" { // asks about the server itself, which is us
		x.answer(x.proxy.answers.head(http.StatusOK), "")
		return
	}
	switch failure := x.match(); {
	case x.policed():
		x.police(failure)
	case failure != nil:
		x.fail(*failure)
	default:
		x.findSession(x.services) // before a filter can remove its token
		x.forward()
	}
}

// forward takes a request on from its access checks.
func (x *exchange) forward() {
	if x.applyFilters(&x.rule.Filters) {
		x.routeToBackend()
	}
}

// match finds the request's rule. It resolves the path's dot segments, so that the
// backend reads the path as the rule did.
func (x *exchange) match() *message.Failure {
	p, request, secure := x.proxy, x.request, x.client.Scheme == "https"
	if x.port == nil || secure != (x.port.Protocol == config.TLS) {
		return &noRule // the port has gone or changed under an open connection
	}
	p.scratch.Reset()
	host := p.scratch.Host(request.Host)
	listener, ok := x.port.Listeners.Lookup(host)
	if ok && secure {
		if greeted, _ := x.port.Listeners.Lookup(x.client.ServerName); greeted != listener {
			return &misdirected
		}
	}
	if x.listener = listener; x.port.Guarded && !matcher.IsPlainHost(request.Host) && x.mayMeanProtected(request.Host) {
		return &ambiguousHost
	}
	if !ok || listener.Routes == nil {
		return &noRule
	}
	forward, path := p.scratch.Path(request.Path)
	if forward != request.Path {
		request.Path = request.Join(forward)
	}
	p.query = matcher.Request{Host: host, Method: request.Method, Path: path, Query: strings.TrimPrefix(request.Query, "?"), Headers: request}
	x.caution = listener.Routes.Caution(host)
	return x.findRule()
}

// findRule looks again if the rule has identity headers that the client sent, as those
// may be why it won.
func (x *exchange) findRule() *message.Failure {
	p := x.proxy
	if x.listener.Policy != nil && x.mayHaveClaims() {
		x.dropClaims()
	}
	for again := true; again; again = x.policed() && x.mayHaveClaims() && x.dropClaims() {
		x.rule, _ = x.listener.Routes.Lookup(&p.query, &p.scratch)
	}
	switch {
	case x.rule == nil:
		return &noRule
	case x.rule.Invalid:
		return &invalidRule
	case x.caution != 0 || x.listener.Policy != nil && x.asksServer():
		if _, found := x.evasion(); found {
			return &ambiguousPath
		}
	}
	return nil
}

func (x *exchange) routeToBackend() {
	if x.backend == nil {
		x.backend = x.proxy.pickBackend(x.rule.Backends)
	}
	if x.backend == nil {
		x.fail(noBackend)
		return
	}
	switch x.service = x.services.Get(x.backend.Service); {
	case x.service == nil, x.backend.Filters.ExternalAuth != nil && x.checksBegun == 0: // its rule should be Guarded
		x.fail(invalidBackend)
	case !x.applyFilters(&x.backend.Filters):
	case x.service.Size() == 0:
		x.fail(noEndpoint)
	default:
		x.attempt()
	}
}

// applyFilters reports whether the request goes on.
func (x *exchange) applyFilters(filters *config.Filters) bool {
	if filters.CORS != nil && x.answersPreflight(filters.CORS) {
		return false
	}
	if filters.Redirect != nil {
		h := x.proxy.answers.head(filters.Redirect.Status)
		h.Add("Location", x.location(filters.Redirect), message.EndToEnd)
		x.answer(h, "")
		return false
	}
	filter.Request(x.request, filters)
	for i := range filters.Mirrors {
		x.mirror(&filters.Mirrors[i])
	}
	return true
}

func (x *exchange) answersPreflight(cors *config.CORS) bool {
	if x.origin == "" {
		x.origin = x.request.Value("origin")
	}
	if !filter.IsPreflight(x.request, x.origin) {
		return false
	}
	h := x.proxy.answers.head(http.StatusNoContent)
	filter.Preflight(h, x.request, cors, x.origin)
	x.answer(h, "")
	return true
}

// evenly yields points that cover a range evenly, by steps of the golden ratio. Even
// a few dozen requests then split as their weights say, with no state per rule.
type evenly uint64

func (e *evenly) below(n uint64) uint64 {
	*e += 0x9e3779b97f4a7c15
	point, _ := bits.Mul64(uint64(*e), n)
	return point
}

// pickBackend returns one by weight, or nil if none has any.
func (p *Proxy) pickBackend(backends []config.Backend) *config.Backend {
	var total, point uint64
	for i := range backends {
		total += uint64(backends[i].Weight)
	}
	if len(backends) > 1 {
		point = p.split.below(total)
	}
	for i := range backends {
		if point < uint64(backends[i].Weight) {
			return &backends[i]
		}
		point -= uint64(backends[i].Weight)
	}
	return nil
}
