package greet

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/proxy"
)

// gate is what one loop's connections to a Port share. They keep it until they close,
// so each is counted out where it was counted in, whatever snapshots came between.
type gate struct {
	// port has only what names it, or an old connection would keep old routes in memory.
	port   *config.Port
	limits *config.Limits
	most   int64 // connections; zero for any number
	tally  *tally
	proxy  *proxy.Proxy
	leave  func() // made once, to spare each connection a closure
}

func (g *Greeter) gateOf(port *config.Port) *gate {
	if g.gates[port] == nil {
		if g.gates == nil {
			g.gates = map[*config.Port]*gate{}
		}
		g.gates[port] = g.newGate(port)
	}
	return g.gates[port]
}

func (g *Greeter) newGate(port *config.Port) *gate {
	t := &gate{
		port:   &config.Port{Address: port.Address, Number: port.Number, Gateway: port.Gateway, Protocol: port.Protocol},
		limits: &g.Limits,
		tally:  g.Tallies.of(gatewayPort{port.Gateway, cmp.Or(port.Number, port.Address.Port)}),
		proxy:  g.Proxy,
	}
	if port.Policy != nil {
		t.limits, t.most = overridden(g.Limits, port.Policy), int64(port.Policy.Connections)
	}
	t.leave = func() {
		t.tally.open.Add(-1)
		t.proxy.RecordConnection(t.port, -1)
	}
	return t
}

func overridden(l config.Limits, by *config.PortPolicy) *config.Limits {
	l.HeadBytes = cmp.Or(by.HeadBytes, l.HeadBytes)
	l.HeadFields = cmp.Or(by.HeadFields, l.HeadFields)
	l.Streams = cmp.Or(by.Streams, l.Streams)
	l.HandshakeTimeout = cmp.Or(by.HandshakeTimeout, l.HandshakeTimeout)
	l.HeadTimeout = cmp.Or(by.HeadTimeout, l.HeadTimeout)
	l.IdleTimeout = cmp.Or(by.IdleTimeout, l.IdleTimeout)
	return &l
}

// enter counts a connection until it closes, unless the port is full.
func (t *gate) enter(conn *loop.Conn) bool {
	if open := t.tally.open.Add(1); t.most > 0 && open > t.most {
		t.tally.open.Add(-1)
		return false
	}
	t.proxy.RecordConnection(t.port, +1)
	conn.OnClose = t.leave
	return true
}

// limited is an HTTP codec's end of a client's connection.
type limited interface {
	Client() *message.Client
	Limits() *config.Limits
	Retire()
}

// Reconfigured follows a change of ports. A connection's limits are fixed, as HTTP/2 has
// announced them, so one whose port now has others is asked to reconnect.
func (g *Greeter) Reconfigured() {
	g.gates = nil
	routing := g.Routing.Load()
	g.Loop.EachConn(func(c *loop.Conn) {
		if owner, ok := c.Owner().(limited); ok {
			if port := routing.Port(owner.Client().Local); port != nil && *g.gateOf(port).limits != *owner.Limits() {
				owner.Retire()
			}
		}
	})
}

// Tallies counts the connections to each port of each Gateway, over all its addresses
// and all loops. A count lasts for as long as a gate has it.
type Tallies struct {
	mu     sync.Mutex // taken only to make a gate
	byPort map[gatewayPort]weak.Pointer[tally]
}

type gatewayPort struct {
	gateway string
	number  uint16
}

type tally struct {
	open atomic.Int64
	_    [56]byte // a cache line of its own
}

func (t *Tallies) of(port gatewayPort) *tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	count := t.byPort[port].Value()
	if count == nil {
		if t.byPort == nil {
			t.byPort = map[gatewayPort]weak.Pointer[tally]{}
		}
		count = new(tally)
		t.byPort[port] = weak.Make(count)
		runtime.AddCleanup(count, t.forget, port)
	}
	return count
}

func (t *Tallies) forget(port gatewayPort) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byPort[port].Value() == nil {
		delete(t.byPort, port)
	}
}
