package upstream

import (
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/http1"
	"sluice.dev/sluice/dataplane/http2"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// Dialer hands out one loop's connections.
type Dialer struct {
	Loop   *loop.Loop
	Index  int // of the loop, below the Catalog's count
	Limits config.Limits
	HTTP1  *http1.Codec
	HTTP2  *http2.Codec
	Prover *Prover // nil without the fast path
	// ShedAll has every loop call Shed soon.
	ShedAll func()

	shedAt time.Duration
}

// Need says what kind of connection a request can take.
type Need struct {
	Transport
	// Plain rules out the fast path.
	Plain bool
	// Fresh rules out idle HTTP/1.1 connections.
	Fresh bool
	// ConnectTimeout, unless zero, replaces the Dialer's.
	ConnectTimeout time.Duration
}

// Caller is the end of a link that wants an upstream.
type Caller interface {
	message.Stream
	// Connected replaces the Stream that Open returned. What was written to that
	// one must be written again, starting now with the head.
	Connected(message.Stream)
}

// Open links caller to e. If it has to connect first, the Stream is a stand-in that
// is always Full, and the caller hears Connected or Reset later.
func (d *Dialer) Open(e *Endpoint, need Need, caller Caller) (message.Stream, message.Failure) {
	var proof *bpf.ServerID
	if d.Prover != nil && !need.Plain && !need.Raw && need.TLS == nil {
		proof = d.Prover.proofOf(e, need.Version, d.Loop.Now())
	}
	p := d.pool(e, need.Transport, proof != nil)
	if c := p.idleConnection(); c != nil && !need.Fresh {
		c.leavePool()
		c.Link(caller)
		return &c.Upstream, message.Failure{}
	}
	if s := p.session(d.Loop.Now()); s != nil {
		return s.Link(caller), message.Failure{}
	}
	dial := p.dialing
	if dial == nil || len(dial.waiters) >= p.sharers || dial.timeout != need.ConnectTimeout {
		if proof != nil && d.Prover.path.Full() {
			need.Plain = true // so that it finds the plain pool's idle connections
			return d.Open(e, need, caller)
		}
		var err error
		if dial, err = d.dial(p, proof, need.ConnectTimeout); err != nil {
			return nil, dialFailure(err)
		}
	}
	w := &waiter{dial: dial, caller: caller, need: need}
	dial.waiters = append(dial.waiters, w)
	return w, message.Failure{}
}

// Pending is a Stream that takes nothing, for a request that is between upstreams.
type Pending struct{}

// WriteHead implements message.Stream.
func (Pending) WriteHead(*message.Head) {}

// WriteBody implements message.Stream.
func (Pending) WriteBody([]byte) {}

// WriteEnd implements message.Stream.
func (Pending) WriteEnd([]message.Field) {}

// Full implements message.Stream.
func (Pending) Full() bool { return true }

// Resume implements message.Stream.
func (Pending) Resume() {}

// Reset implements message.Stream.
func (Pending) Reset(message.Failure) {}
