package metrics

import (
	"time"

	"sluice.dev/sluice/dataplane/config"
)

// Meter counts for one loop, which alone may use it.
type Meter struct {
	registry *Registry
	index    int
	post     func(func()) bool

	// Each edit of a route makes new Ports, so these go when the snapshot has changed.
	ports   map[*config.Port]*gatewayCounters
	portsOf *config.Snapshot
	bound   map[binding]*counters
}

// NewMeter takes the function that runs others on the loop.
func (r *Registry) NewMeter(post func(func()) bool) *Meter {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := &Meter{registry: r, index: len(r.meters), post: post, ports: map[*config.Port]*gatewayCounters{}, bound: map[binding]*counters{}}
	r.meters = append(r.meters, m)
	return m
}

// Exchange is a request or a stream that has ended. Its pointers may be nil.
type Exchange struct {
	Port    *config.Port
	Rule    *config.Rule
	Service config.ServiceKey

	Outcome                     Outcome
	Latency                     time.Duration // of a request; negative if unknown
	Attempts                    int
	RequestBytes, ResponseBytes int64
}

// Count adds an exchange to its series.
func (m *Meter) Count(x *Exchange) {
	b := binding{m.gatewayOf(x.Port).gateway, x.Rule, x.Service}
	c := m.bound[b]
	if c == nil {
		c = m.registry.bind(b, m.index)
		m.bound[b] = c
	}
	if c.count(x.Outcome); x.Outcome.Stream == 0 && x.Latency >= 0 {
		c.observe(x.Latency)
	}
	c.requestBytes.add(uint64(x.RequestBytes))
	c.responseBytes.add(uint64(x.ResponseBytes))
	if x.Attempts > 1 {
		c.retries.add(uint64(x.Attempts - 1))
	}
}

// Connection counts a client's connection as it opens (+1) or closes (-1).
func (m *Meter) Connection(port *config.Port, change int) {
	if g := m.gatewayOf(port); change > 0 {
		g.opened.add(1)
	} else {
		g.closed.add(1)
	}
}

// Rejection counts what was turned away before any request. The reason is a label.
func (m *Meter) Rejection(port *config.Port, reason string) {
	m.gatewayOf(port).rejections.of(reason, nil).add(1)
}

func (m *Meter) gatewayOf(port *config.Port) *gatewayCounters {
	if g := m.ports[port]; g != nil {
		return g
	}
	if current := m.registry.snapshot.Load(); current != m.portsOf {
		m.portsOf = current
		clear(m.ports)
	}
	var name string
	if port != nil {
		name = port.Gateway
	}
	g := m.registry.bindGateway(name, m.index)
	m.ports[port] = g
	return g
}

func (m *Meter) forget(stale []binding) {
	m.portsOf = nil
	clear(m.ports)
	for _, b := range stale {
		delete(m.bound, b)
	}
}
