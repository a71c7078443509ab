// Package proxy is what happens to a request between the codecs: matching,
// filters, the choice of a backend, retries, timeouts and the gateway's own
// answers. It exists once for every version of HTTP.
package proxy

import (
	"math/bits"
	"strings"
	"sync/atomic"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
	"sluice.dev/sluice/matcher"
)

// Proxy is the message.Handler of one loop.
type Proxy struct {
	// Requests counts finished exchanges by status. Any goroutine may read it.
	Requests [1000]atomic.Uint64

	loop    *loop.Loop
	limits  config.Limits
	routing *atomic.Pointer[Routing]
	dialer  *upstream.Dialer

	exchanges loop.FreeList[exchange]
	scratch   matcher.Scratch
	query     matcher.Request
	answers   answerer
	bulky     bulkyRules
	split     uint64
}

// New returns the proxy for the dialer's loop. Each request is served by the
// Routing that is current when it arrives.
func New(dialer *upstream.Dialer, limits config.Limits, routing *atomic.Pointer[Routing]) *Proxy {
	return &Proxy{loop: dialer.Loop, limits: limits, routing: routing, dialer: dialer, bulky: bulkyRules{}}
}

// Open implements message.Handler.
func (p *Proxy) Open(downstream message.Stream, client *message.Client) message.Stream {
	x := p.exchanges.Get()
	if x == nil {
		x = &exchange{proxy: p}
		x.timer.Init(p.loop, x)
	}
	x.downstream, x.client = downstream, client
	return (*requestSide)(x)
}

// Refuse implements message.Handler.
func (p *Proxy) Refuse(downstream message.Stream, failure message.Failure) {
	p.Requests[failure.Status].Add(1)
	p.answers.send(downstream, p.answers.head(failure.Status), failure.Reason)
}

// match returns the rule for a request, or nil. It resolves the path's dot
// segments, so that the backend reads the path as the rule did.
func (p *Proxy) match(port *config.Port, request *message.Head) *config.Rule {
	p.scratch.Reset()
	forward, path := p.scratch.Path(request.Path)
	if forward != request.Path {
		request.Path = request.Join(forward)
	}
	p.query = matcher.Request{
		Host:    p.scratch.Host(request.Host),
		Method:  request.Method,
		Path:    path,
		Query:   strings.TrimPrefix(request.Query, "?"),
		Headers: request,
	}
	listener, ok := port.Listeners.Lookup(p.query.Host)
	if !ok {
		return nil
	}
	rule, _ := listener.Routes.Lookup(&p.query, &p.scratch)
	return rule
}

// pickBackend returns one by weight, or nil if none has any.
func (p *Proxy) pickBackend(backends []config.Backend) *config.Backend {
	var total, point uint64
	for i := range backends {
		total += uint64(backends[i].Weight)
	}
	if len(backends) > 1 {
		// Steps of the golden ratio cover the range evenly, so that even a few
		// dozen requests split as the weights say, with no state per rule.
		p.split += 0x9e3779b97f4a7c15
		point, _ = bits.Mul64(p.split, total)
	}
	for i := range backends {
		if point < uint64(backends[i].Weight) {
			return &backends[i]
		}
		point -= uint64(backends[i].Weight)
	}
	return nil
}
