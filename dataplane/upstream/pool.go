package upstream

import (
	"crypto/tls"
	"slices"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/http1"
	"sluice.dev/sluice/dataplane/loop"
)

// Transport is what makes connections to one endpoint interchangeable.
type Transport struct {
	// Raw is for bytes that are not HTTP. Such connections are never reused.
	Raw bool
	// Version may be AnyVersion only with TLS.
	Version config.Version
	// Alone keeps an HTTP/2 connection to one request at a time.
	Alone       bool
	TLS         *config.BackendTLS
	Certificate *tls.Certificate
}

// pool holds one loop's connections to one endpoint, of one transport and either
// on the fast path or off it.
type pool struct {
	endpoint  *Endpoint
	transport Transport
	mapped    bool

	top      *connection // of the idle HTTP/1.1 ones; a stack, so that the surplus times out
	sessions []*session

	// An HTTP/2 dial is shared by as many callers as the last session had room for.
	dialing *dial
	sharers int
}

// expectedStreams is the least that RFC 9113 recommends a server to allow.
const expectedStreams = 100

func (d *Dialer) pool(e *Endpoint, transport Transport, mapped bool) *pool {
	pools := e.pools[d.Index]
	for _, p := range pools {
		if p.mapped == mapped && p.transport == transport {
			return p
		}
	}
	p := &pool{endpoint: e, transport: transport, mapped: mapped, sharers: 1}
	if transport.Version == config.HTTP2 && !transport.Alone {
		p.sharers = expectedStreams
	}
	// Each renewed certificate makes a new pool, and leaves the old one to run dry.
	e.pools[d.Index] = append(slices.DeleteFunc(pools, (*pool).isSpent), p)
	return p
}

func (p *pool) isSpent() bool {
	return p.transport.TLS != nil && p.top == nil && len(p.sessions) == 0 && p.dialing == nil
}

// Evict closes this loop's idle connections to endpoints that are retired or suspect.
// Busy ones to a retired endpoint close when their exchanges end.
func (d *Dialer) Evict(endpoints []*Endpoint) {
	for _, e := range endpoints {
		for _, p := range e.pools[d.Index] {
			for p.top != nil {
				p.top.Conn.Close()
			}
			for _, s := range p.sessions {
				s.Drain()
			}
		}
	}
}

// Shed closes this loop's idle HTTP/1.1 connections, when descriptors are short. It
// walks every connection, so it does nothing if it has just run.
func (d *Dialer) Shed() {
	const every = 10 * time.Millisecond
	if d.shedAt != 0 && d.Loop.Now()-d.shedAt < every {
		return
	}
	d.shedAt = d.Loop.Now()
	d.Loop.EachConn(func(conn *loop.Conn) {
		if u, ok := conn.Owner().(*http1.Upstream); ok && u.Peer == nil && !conn.Finishing() {
			conn.Close()
		}
	})
}
