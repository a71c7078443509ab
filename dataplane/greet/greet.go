// Package greet takes a client's connection from accept to the codec that serves
// it: through a balancer's PROXY header, SNI and the handshake on a TLS port, and the
// HTTP/2 preface.
package greet

import (
	"crypto/tls"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/http1"
	"sluice.dev/sluice/dataplane/http2"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/proxy"
	"sluice.dev/sluice/matcher"
)

// Greeter serves one loop.
type Greeter struct {
	Loop    *loop.Loop
	Limits  config.Limits
	Routing *atomic.Pointer[proxy.Routing]
	Tickets *tls.Config // from NewTickets, shared by the loops
	Tallies *Tallies    // shared by the loops
	HTTP1   *http1.Codec
	HTTP2   *http2.Codec
	Proxy   *proxy.Proxy
	Handler message.Handler

	scratch matcher.Scratch
	gates   map[*config.Port]*gate
	headers headerParser
}

// Drainer is the owner of a connection that can be asked to wind down.
type Drainer interface {
	Client() *message.Client
	Drain()
}

type stage uint8

const (
	atProxyHeader stage = iota
	atHello
	inHandshake
	atPreface
)

// greeting owns a connection until its protocol is known.
type greeting struct {
	*Greeter
	conn     *loop.Conn
	gate     *gate
	client   message.Client
	stage    stage
	hello    helloReader
	draining bool
	hurried  bool // the timer is for the grace of a drain
}

// Greet takes over a socket. Handler.Disconnected follows, whatever happens. A
// refusal that has Failed is given to the client in place of service.
func (g *Greeter) Greet(fd int, client message.Client, refusal message.Failure) Drainer {
	c := &greeting{Greeter: g, client: client}
	var err error
	if c.conn, err = g.Loop.Open(fd, c); err != nil {
		g.Handler.Disconnected()
		return nil
	}
	c.conn.FromClient = true
	g.Loop.Guard(c.conn, func() { c.begin(refusal) })
	if c.conn.Finishing() || c.conn.Owner() != loop.Owner(c) {
		return nil
	}
	return c
}

func (c *greeting) begin(refusal message.Failure) {
	routing := c.Routing.Load()
	port := routing.Port(c.client.Local)
	if port == nil {
		c.conn.Close()
		return
	}
	switch c.gate = c.gateOf(port); {
	case refusal.Failed():
		c.turnAway(connectionLimit, refusal)
	case !c.gate.enter(c.conn):
		c.turnAway(portConnectionLimit, portFull)
	case proxy.ExpectsProxyHeader(port, c.client.Remote.Addr()):
		c.await(atProxyHeader, c.gate.limits.HandshakeTimeout)
	default:
		c.speak(routing, port)
	}
}

// speak starts on the port's own protocol.
func (c *greeting) speak(routing *proxy.Routing, port *config.Port) {
	switch port.Protocol {
	case config.HTTP:
		c.awaitPreface("http")
	case config.TLS:
		c.await(atHello, c.gate.limits.HandshakeTimeout)
	default:
		listener, _ := port.Listeners.Lookup("")
		c.tunnel(routing, listener)
	}
}

func (c *greeting) awaitPreface(scheme string) {
	c.client.Scheme = scheme
	c.await(atPreface, c.gate.limits.HeadTimeout)
}

func (c *greeting) await(next stage, limit time.Duration) {
	if c.stage = next; c.draining {
		c.hurry()
	} else {
		c.conn.Timer.After(limit)
	}
}

// Client implements Drainer.
func (c *greeting) Client() *message.Client { return &c.client }

// Drain implements Drainer.
func (c *greeting) Drain() {
	if !c.draining && !c.conn.Finishing() {
		c.draining = true
		c.hurry()
	}
}

func (c *greeting) hurry() {
	c.hurried = true
	c.conn.Timer.After(link.DrainGrace)
}

// Ready implements loop.Owner.
func (c *greeting) Ready() {
	switch {
	case c.stage == inHandshake:
		c.endHandshake()
	case c.conn.Broken():
		c.conn.Close()
	case c.stage == atProxyHeader:
		c.readProxyHeader()
	case c.stage == atHello:
		c.readHello()
	default:
		c.readPreface()
	}
}

// readPreface waits only while the input could still be HTTP/2's.
func (c *greeting) readPreface() {
	for {
		in := c.conn.Input()
		n := min(len(in), len(http2.Preface))
		switch secure := c.conn.TLS(); {
		case string(in[:n]) != http2.Preface[:n] && secure != nil && secure.ConnectionState().NegotiatedProtocol == "h2":
			c.conn.Finish(true)
		case string(in[:n]) != http2.Preface[:n]:
			if isProxyHeader(in) {
				c.record(proxyHeaderUnexpected)
			}
			c.handOver(c.HTTP1.Serve(c.conn, c.client, c.gate.limits, c.Handler))
		case n == len(http2.Preface):
			c.conn.Consume(n)
			c.client.HTTP2 = true
			c.handOver(c.HTTP2.Serve(c.conn, c.client, c.gate.limits, c.Handler))
		case c.conn.Read():
			continue
		case c.conn.ReadErr() != nil:
			c.conn.Close()
		}
		return
	}
}

func (c *greeting) handOver(next Drainer) {
	if c.draining {
		c.conn.Timer.After(c.gate.limits.HeadTimeout) // the head has begun
		next.Drain()
	}
}

// tunnel serves a TCP or TLS route, or closes the connection if there is none.
func (c *greeting) tunnel(routing *proxy.Routing, listener *config.Listener) {
	rule := proxy.StreamRule(listener, c.client.ServerName)
	if rule == nil {
		c.reject(noRoute)
		return
	}
	raw := link.NewRaw(c.conn)
	raw.OnClose = c.Handler.Disconnected
	c.Proxy.Tunnel(raw, &c.client, routing, rule, c.conn.TLS() != nil)
}

// Expire implements loop.Owner. A drain hurries only a client that has not begun.
func (c *greeting) Expire() {
	if c.hurried && (c.stage == inHandshake || c.conn.Pending()) {
		c.hurried = false
		c.conn.Timer.After(c.gate.limits.HandshakeTimeout)
		return
	}
	switch {
	case c.hurried || c.stage == atPreface:
		c.conn.Close()
	case c.stage == atProxyHeader:
		c.reject(proxyHeaderTimeout)
	default:
		c.reject(tlsTimeout)
	}
}

// Closed implements loop.Owner.
func (c *greeting) Closed() { c.Handler.Disconnected() }

// Held implements loop.Holder.
func (c *greeting) Held() int { return cap(c.hello.message) }

// Unused is true, as no request has come.
func (*greeting) Unused() bool { return true }

// Refuse says why the connection is being closed, if the client could read that.
func (c *greeting) Refuse(failure message.Failure) {
	if c.client.Scheme == "http" && c.conn.Pending() {
		c.HTTP1.Serve(c.conn, c.client, c.gate.limits, c.Handler).Fail(failure)
	}
}
