package upstream

import (
	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/http1"
)

// pools are one loop's idle connections to one endpoint.
type pools struct{ plain, mapped pool }

// pool is a stack, so that connections beyond the need time out at the bottom.
type pool struct{ top *connection }

// connection is a pooled HTTP/1.1 connection, on the fast path if it has a pair.
type connection struct {
	http1.Upstream
	endpoint *Endpoint
	home     *pool

	idle         bool
	above, below *connection

	pair    *bpf.Pair
	proof   *bpf.ServerID // that it was dialled on
	settled bool
}

// Idle implements http1.Pool.
func (c *connection) Idle() {
	if c.endpoint.retired.Load() || c.pair != nil && (!c.pair.Paired() || c.pair.Stopped()) {
		c.Conn().Close()
		return
	}
	if c.pair != nil {
		c.pair.Answered()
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
	if c.pair != nil {
		c.pair.Release()
	}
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

// Sending implements loop.Meter.
func (c *connection) Sending(n int) {
	if !c.settled {
		if c.settled = true; !c.pair.Settle() {
			c.endpoint.doubt(c.proof)
		}
	}
	c.pair.Reserve(n)
}

// Received implements loop.Meter.
func (c *connection) Received(n int) bool {
	c.pair.Received(n)
	return c.pair.Drained()
}

func (p *pool) closeAll() {
	for p.top != nil {
		p.top.Conn().Close()
	}
}
