package loop

import "golang.org/x/sys/unix"

const (
	// fullAt is the amount of waiting output that makes a Conn Full.
	fullAt = 32 << 10
	// writeThroughAt is the size from which saving a copy beats saving a call.
	writeThroughAt = 16 << 10
)

// Spare returns an empty slice with room for n bytes of output. Append to it,
// within that room, and pass the result to Commit.
func (c *Conn) Spare(n int) []byte { return c.out.Spare(&c.loop.Buffers, n) }

// Commit queues what was appended to Spare.
func (c *Conn) Commit(appended []byte) {
	c.out.Commit(len(appended))
	c.markDirty()
}

// Write queues p. A failure shows later, through Ready and Broken.
func (c *Conn) Write(p []byte) {
	if len(p) >= writeThroughAt && !c.blocked {
		p = c.transmit(p)
	}
	if len(p) > 0 {
		c.out.Append(&c.loop.Buffers, p)
		c.markDirty()
	}
}

// Full reports that output is piling up. Ready follows when it no longer is.
func (c *Conn) Full() bool {
	full := c.connecting || c.out.Len() >= fullAt
	c.wantsRoom = c.wantsRoom || full
	return full
}

// Unsent is the amount of output that the kernel has not taken.
func (c *Conn) Unsent() int { return c.out.Len() }

// Written is the amount of output that the kernel has taken.
func (c *Conn) Written() int64 { return c.written }

func (c *Conn) markDirty() {
	if !c.dirty && !c.blocked {
		c.dirty = true
		c.loop.dirty.queued = append(c.loop.dirty.queued, c)
	}
}

func (c *Conn) runFlush() {
	c.dirty = false
	if c.closed || c.blocked {
		return
	}
	if c.out.Len() > 0 {
		c.transmit(nil)
	}
	if c.ending != open {
		c.advanceEnding()
	}
}

// transmit sends the queued output and then extra, and returns what is left of extra.
func (c *Conn) transmit(extra []byte) []byte {
	queued := c.out.Len()
	n := c.send(extra)
	c.out.Consume(&c.loop.Buffers, min(n, queued))
	if c.wantsRoom && c.out.Len() < fullAt {
		c.wantsRoom = false
		c.Wake()
	}
	return extra[max(n-queued, 0):]
}

// send returns how many bytes are done with: on a broken socket, all of them.
func (c *Conn) send(extra []byte) int {
	size := c.out.Len() + len(extra)
	if c.writeErr != 0 {
		return size
	}
	if c.Meter != nil {
		c.Meter.Sending(size)
	}
	var flags uintptr
	if c.ending == closing || c.ending == lingering {
		flags = unix.MSG_MORE // the FIN follows at once, and can share a segment
	}
	n, errno := send(c.fd, c.out.Bytes(), extra, flags)
	switch errno {
	case 0:
		c.written += int64(n)
		c.blocked = n < size
		return n
	case unix.EAGAIN:
		c.blocked = true
		return 0
	}
	c.writeErr, c.readable, c.hungUp = errno, true, true
	c.Wake()
	return size
}
