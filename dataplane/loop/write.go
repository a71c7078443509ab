package loop

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/socket"
)

const (
	// fullAt is the amount of waiting output that makes a Conn Full.
	fullAt = 32 << 10
	// writeThroughAt is the size from which saving a copy beats saving a call.
	writeThroughAt = 16 << 10
	// gatherTime is the longest that a busy loop keeps gathering a connection's output.
	gatherTime = 200 * time.Microsecond
)

// Spare returns an empty slice with room for n bytes of output. Append to it,
// within that room, and pass the result to Commit.
func (c *Conn) Spare(n int) []byte { return c.out.Spare(&c.loop.Buffers, n) }

// Commit queues what was appended to Spare.
func (c *Conn) Commit(appended []byte) {
	c.out.Commit(len(appended))
	c.Flush()
}

// Write queues p. A failure shows later, through Ready and Broken.
func (c *Conn) Write(p []byte) {
	if len(p) >= writeThroughAt && !c.blocked && c.pipe == nil {
		c.BeginEdit()
		p = c.transmit(p)
		c.EndEdit()
	}
	if len(p) > 0 {
		c.out.Append(&c.loop.Buffers, p)
		c.Flush()
	}
}

// Full reports that output is piling up. Ready follows when it no longer is.
func (c *Conn) Full() bool {
	full := c.pipe != nil || c.Unsent() >= fullAt
	c.wantsRoom = c.wantsRoom || full
	return full
}

// Unsent is the amount of output that the kernel has not taken.
func (c *Conn) Unsent() int {
	n := c.out.Len()
	if c.secure != nil {
		n += c.secure.out.Len()
	} else if c.pipe != nil {
		n += c.pipe.size
	}
	return n
}

// Written is the amount of output that the kernel has taken.
func (c *Conn) Written() int64 { return c.written }

// LimitOutput holds back output that would take Written past limit.
func (c *Conn) LimitOutput(limit int64) {
	c.writeLimit = limit
	c.Flush()
}

// Flush has the queued output written at the end of the turn.
func (c *Conn) Flush() {
	if c.dirty || c.blocked {
		return
	}
	l, queue := c.loop, &c.loop.dirty
	if c.dirty = true; c.Gather {
		if queue = &l.gathering; len(queue.queued) == 0 {
			l.gatherUntil = l.now + gatherTime
		}
	}
	queue.queued = append(queue.queued, c)
}

func (c *Conn) runFlush() {
	c.dirty = false
	if c.closed || c.blocked {
		return
	}
	before := c.written
	if c.pipe == nil || c.drainPipe() {
		c.transmit(nil)
	}
	if c.ending != open {
		c.advanceEnding(c.written > before)
	}
}

// transmit sends the queued output and then extra, and returns what is left of extra.
func (c *Conn) transmit(extra []byte) []byte {
	out := &c.out
	if c.secure != nil {
		c.encrypt(extra)
		out, extra = &c.secure.out, nil
	}
	queued, flags := out.Len(), uintptr(0)
	if c.ending == closing || c.ending == lingering {
		flags = unix.MSG_MORE // the FIN follows at once, and can share a segment
	}
	n := c.send(out.Bytes(), extra, flags)
	out.Consume(&c.loop.Buffers, min(n, queued))
	c.announceRoom()
	return extra[max(n-queued, 0):]
}

func (c *Conn) announceRoom() {
	if c.wantsRoom && c.pipe == nil && c.Unsent() < fullAt {
		c.wantsRoom = false
		c.Wake()
	}
}

// send returns how many bytes are done with: on a broken socket, all of them.
func (c *Conn) send(first, second []byte, flags uintptr) int {
	size := len(first) + len(second)
	if size == 0 || c.writeErr != 0 {
		return size
	}
	if allowed := c.writeLimit - c.written; allowed < int64(size) {
		if size = int(allowed); size <= 0 {
			return 0
		}
		first = first[:min(len(first), size)]
		second = second[:size-len(first)]
	}
	if c.Meter != nil {
		c.Meter.Sending(size)
	}
	n, errno := socket.Send(c.fd, first, second, flags)
	if errno != 0 {
		return c.failWrite(errno, size)
	}
	c.written += int64(n)
	c.loop.Grow(n)
	c.blocked = n < size
	return n
}

func (c *Conn) failWrite(errno syscall.Errno, size int) (dropped int) {
	if errno == unix.EAGAIN {
		c.blocked = true
		return 0
	}
	c.writeErr, c.readable, c.hungUp = errno, true, true
	c.Wake()
	return size
}
