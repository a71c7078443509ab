package upstream

import "sluice.dev/sluice/dataplane/http1"

// connection is a pooled HTTP/1.1 connection.
type connection struct {
	http1.Upstream
	home  *pool
	meter *meter // nil off the fast path

	idle         bool
	above, below *connection
}

// idleConnection passes over any that has had news in this turn, such as a close.
func (p *pool) idleConnection() *connection {
	c := p.top
	for c != nil && c.Conn.Pending() {
		c = c.below
	}
	return c
}

// Idle implements http1.Pool.
func (c *connection) Idle() {
	if c.home.endpoint.retired.Load() || c.meter.lapsed() {
		c.Conn.Close()
		return
	}
	if c.meter != nil {
		c.meter.pair.Answered()
	}
	if c.idle, c.below = true, c.home.top; c.below != nil {
		c.below.above = c
	}
	c.home.top = c
}

// Gone implements http1.Pool.
func (c *connection) Gone() {
	if c.idle {
		c.leavePool()
	}
	c.meter.release()
}

func (c *connection) leavePool() {
	if c.below != nil {
		c.below.above = c.above
	}
	if c.above != nil {
		c.above.below = c.below
	} else {
		c.home.top = c.below
	}
	c.idle, c.above, c.below = false, nil, nil
}
