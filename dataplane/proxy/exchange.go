package proxy

import (
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/filter"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

// exchange is one request and its response. The downstream codec knows it as a
// requestSide and the upstream codec as a responseSide.
type exchange struct {
	proxy *Proxy
	timer loop.Timer
	progress
}

// progress is the part of an exchange that starts from zero for each request.
type progress struct {
	downstream message.Stream
	client     *message.Client
	request    *message.Head

	rule    *config.Rule
	backend *config.Backend
	service *upstream.Service

	// Set during an attempt.
	endpoint *upstream.Endpoint
	upstream message.Stream

	attempts int
	replay   replay

	began, attemptBegan, lastActive time.Duration

	status        int // once the final response has begun
	responseBytes int64
	requestEnded  bool
	responseEnded bool
	tunnel        bool
}

// route takes a new request as far as a backend or an answer.
func (x *exchange) route() {
	routing := x.proxy.routing.Load()
	filter.Identify(x.request, x.client)
	if x.request.Path == "*" { // asks about the server itself, which is us
		x.answer(x.proxy.answers.head(http.StatusOK), "")
		return
	}
	if port := routing.Port(x.client.Local); port != nil {
		x.rule = x.proxy.match(port, x.request)
	}
	switch {
	case x.rule == nil:
		x.fail(noRule)
	case x.rule.Invalid:
		x.fail(invalidRule)
	case !x.applyFilters(&x.rule.Filters):
	default:
		x.routeToBackend(routing.services)
	}
}

func (x *exchange) routeToBackend(services upstream.Services) {
	if x.backend = x.proxy.pickBackend(x.rule.Backends); x.backend == nil {
		x.fail(noBackend)
		return
	}
	switch x.service = services[x.backend.Service]; {
	case x.service == nil:
		x.fail(invalidBackend)
	case !x.applyFilters(&x.backend.Filters):
	case x.service.Size() == 0:
		x.fail(noEndpoint)
	default:
		x.attempt(false)
	}
}

// applyFilters reports whether the request goes on.
func (x *exchange) applyFilters(filters *config.Filters) bool {
	if filters.Redirect == nil {
		filter.Request(x.request, filters)
		return true
	}
	h := x.proxy.answers.head(filters.Redirect.Status)
	h.Add("Location", filter.Location(x.request, filters.Redirect, x.client), message.EndToEnd)
	x.answer(h, "")
	return false
}

// filterResponse runs the filters in the same order as for the request, so that
// a backend's own win.
func (x *exchange) filterResponse(h *message.Head) {
	if x.rule != nil {
		filter.Response(h, &x.rule.Filters)
	}
	if x.backend != nil {
		filter.Response(h, &x.backend.Filters)
	}
}

// answer ends the exchange with a response of our own.
func (x *exchange) answer(h *message.Head, reason string) {
	x.status = h.Status
	x.filterResponse(h)
	x.proxy.answers.send(x.downstream, h, reason)
	if !x.requestEnded {
		x.downstream.Reset(message.Failure{})
	}
	x.finish()
}

// fail ends the exchange with an answer or, if it is too late for one, a reset.
func (x *exchange) fail(failure message.Failure) {
	if x.upstream != nil {
		x.upstream.Reset(failure)
	}
	if x.status == 0 {
		x.answer(x.proxy.answers.head(failure.Status), failure.Reason)
		return
	}
	x.downstream.Reset(failure)
	x.finish()
}

func (x *exchange) finishIfDone() {
	if x.requestEnded && x.responseEnded {
		x.finish()
	}
}

// finish recycles an exchange whose links are both over.
func (x *exchange) finish() {
	p := x.proxy
	if x.status != 0 {
		p.Requests[x.status].Add(1)
	}
	if x.endpoint != nil && !x.tunnel && p.dialer.Prover != nil {
		p.bulky.observe(x.rule, x.responseBytes)
	}
	x.endAttempt()
	x.replay.release(&p.loop.Buffers)
	x.progress = progress{}
	if x.timer.Clear(); !p.exchanges.Put(x) {
		x.timer.Release()
	}
}
