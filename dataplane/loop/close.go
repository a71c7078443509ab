package loop

import (
	"time"

	"golang.org/x/sys/unix"
)

// ending is what a Conn does once its output has gone. From closing on, the
// owner has let go.
type ending uint8

const (
	open        ending = iota
	halfClosing        // will send a FIN
	halfClosed
	closing     // will close
	lingering   // will send a FIN, then wait for the peer's
	awaitingFIN // has sent a FIN
	cutting     // will reset, once the peer has all the output
)

const (
	// lingerTime is how long a peer has to see our last response and stop sending.
	lingerTime = 10 * time.Second
	// deliveryPoll is how often we ask whether the peer has all that we sent.
	// The kernel has no event for it.
	deliveryPoll = 20 * time.Millisecond
	backlogPoll  = 250 * time.Millisecond
	backlog      = 64 << 10
)

// CloseWrite sends a FIN after the queued output.
func (c *Conn) CloseWrite() {
	if c.ending == open {
		c.ending = halfClosing
		c.Flush()
	}
}

// Finish closes the connection after the queued output, giving up if none of it
// moves for the loop's Patience. The owner hears nothing more but Closed.
//
// Closing with input unread resets the connection, which can destroy output that
// is still on its way. If the peer may still be sending, ask to linger: input is
// then discarded until the peer closes too.
func (c *Conn) Finish(linger bool) {
	if c.readErr == nil && (linger || c.Pending()) {
		c.letGo(lingering)
	} else {
		c.letGo(closing)
	}
}

// Cut is Finish with a reset for an ending, so that the peer cannot take what it
// has received for all that there was.
func (c *Conn) Cut() { c.letGo(cutting) }

func (c *Conn) letGo(how ending) {
	if c.Finishing() {
		return
	}
	c.ending = how
	c.extendPatience()
	c.Flush()
	if c.readable || c.Broken() {
		c.Wake()
	}
}

func (c *Conn) extendPatience() {
	c.giveUpAt = c.loop.now + c.loop.options.Patience
	c.Timer.At(c.giveUpAt)
}

// Finishing reports whether the owner has let go.
func (c *Conn) Finishing() bool { return c.closed || c.ending >= closing }

func (c *Conn) advanceEnding(progressed bool) {
	if progressed && c.ending >= closing {
		c.extendPatience()
	}
	switch {
	case c.Unsent() > 0:
	case c.ending == halfClosing:
		shutdownWrite(c.fd)
		c.ending = halfClosed
	case (c.ending == closing || c.ending == lingering && c.readErr != nil) && !c.backlogged():
		c.Close()
	case c.ending == closing, c.ending == lingering:
		shutdownWrite(c.fd)
		c.ending = awaitingFIN
		c.Timer.After(lingerTime)
	case c.ending == cutting:
		(*connTimer)(c).Expire()
	}
}

func (c *Conn) linger() {
	for more := true; more; more = c.readSocket() {
		c.socketInput().Release(&c.loop.Buffers)
	}
	switch {
	case c.Broken():
		c.Close()
	case c.ending != awaitingFIN || c.readErr == nil:
	case c.backlogged():
		c.Timer.After(backlogPoll)
	default:
		c.Close()
	}
}

// backlogged reports that the kernel holds much of the output. A closed socket would keep
// that for as long as the peer likes, where no census can see it.
func (c *Conn) backlogged() bool {
	if c.written < backlog {
		return false
	}
	n, _ := unix.IoctlGetInt(c.fd, unix.SIOCOUTQ)
	if n != c.lastBacklog {
		c.lastBacklog = n
		c.extendPatience()
	}
	return n >= backlog && !c.Broken()
}

// Close closes the socket now. Queued output is dropped.
func (c *Conn) Close() {
	if !c.closed && c.ending < closing && c.backlogged() {
		c.Abort()
	} else if !c.closed {
		c.release()
		c.owner.Closed()
	}
}

func (c *Conn) release() {
	closeSocket(c.fd)
	// After a panic someone may still write, and the number may by then be another client's.
	c.closed, c.readable, c.fd = true, false, -1
	c.loop.Forget(c.watch)
	c.Timer.Release()
	c.in.Release(&c.loop.Buffers)
	c.out.Release(&c.loop.Buffers)
	c.releasePipe()
	if c.secure != nil {
		c.secure.release(&c.loop.Buffers)
	}
	if c.OnClose != nil {
		c.OnClose()
	}
}

// Abort closes now, with a reset unless all the output has gone out with its FIN.
func (c *Conn) Abort() {
	if c.sever() {
		c.owner.Closed()
	}
}

// sever is Abort without telling the owner, and reports whether the connection was open.
func (c *Conn) sever() bool {
	if c.closed {
		return false
	}
	if c.ending != awaitingFIN {
		_ = unix.SetsockoptLinger(c.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // cannot fail on an open socket
	}
	c.release()
	return true
}

type connTimer Conn

func (t *connTimer) Expire() {
	switch c := (*Conn)(t); {
	case c.ending < closing:
		c.owner.Expire()
	case c.ending == cutting && c.loop.now < c.giveUpAt && c.Undelivered():
		c.Timer.After(deliveryPoll)
	case c.ending != awaitingFIN || !c.backlogged():
		c.Abort()
	case c.loop.now < c.giveUpAt:
		c.Timer.After(backlogPoll)
	default:
		c.Evict()
	}
}

// Undelivered reports that the peer has yet to acknowledge some of the output.
func (c *Conn) Undelivered() bool {
	n, err := unix.IoctlGetInt(c.fd, unix.SIOCOUTQ)
	return err == nil && n > 0
}
