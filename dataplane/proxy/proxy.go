// Package proxy is what happens to a request between the codecs: matching,
// filters, the choice of a backend, retries, timeouts and the gateway's own
// answers. It exists once for every version of HTTP.
package proxy

import (
	"sync/atomic"

	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
	"sluice.dev/sluice/matcher"
)

// Proxy serves the requests of one loop.
type Proxy struct {
	Recorder

	shared  *Shared
	loop    *loop.Loop
	limits  config.Limits
	routing *atomic.Pointer[Routing]
	dialer  *upstream.Dialer

	exchanges loop.FreeList[exchange]
	scratch   matcher.Scratch
	query     matcher.Request
	answers   answerer
	bulky     bulkyRules
	split     evenly
	mirrors   map[config.ServiceKey]mirrorSet // in flight

	// rehearsing spends no token, and takes authentication as passed.
	rehearsing bool
}

// Shared is what the proxies of all loops have in common.
type Shared struct {
	Recording

	buckets   access.Buckets
	passwords access.Passwords
}

// New returns the proxy for the dialer's loop. Each request is served by the
// Routing that is current when it arrives.
func New(dialer *upstream.Dialer, routing *atomic.Pointer[Routing], shared *Shared) *Proxy {
	p := &Proxy{shared: shared, loop: dialer.Loop, limits: dialer.Limits, routing: routing, dialer: dialer, bulky: bulkyRules{}, mirrors: map[config.ServiceKey]mirrorSet{}}
	p.startRecording()
	return p
}

// Open implements message.Handler.
func (p *Proxy) Open(downstream message.Stream, client *message.Client) message.Stream {
	return (*requestSide)(p.newExchange(downstream, client))
}

// Refuse implements message.Handler.
func (p *Proxy) Refuse(downstream message.Stream, client *message.Client, failure message.Failure) {
	p.recordRefusal(client, failure)
	p.answers.send(downstream, p.answers.head(failure.Status), failure.Reason)
}
