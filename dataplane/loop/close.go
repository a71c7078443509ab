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
)

// lingerTime is how long a peer has to see our last response and stop sending.
const lingerTime = 10 * time.Second

// CloseWrite sends a FIN after the queued output.
func (c *Conn) CloseWrite() {
	if c.ending == open {
		c.ending = halfClosing
		c.markDirty()
	}
}

// Finish closes the connection after the queued output, giving up if none of it
// moves for patience. The owner hears nothing more but Closed.
//
// Closing with input unread resets the connection, which can destroy output that
// is still on its way. If the peer may still be sending, ask to linger: input is
// then discarded until the peer closes too.
func (c *Conn) Finish(patience time.Duration, linger bool) {
	if c.closed {
		return
	}
	c.ending, c.patience = closing, patience
	if c.readErr == nil && (linger || c.Pending()) {
		c.ending = lingering
	}
	c.Timer.After(patience)
	c.markDirty()
	if c.readable {
		c.Wake()
	}
}

// Finishing reports whether the owner has let go.
func (c *Conn) Finishing() bool { return c.closed || c.ending >= closing }

func (c *Conn) advanceEnding() {
	switch {
	case c.out.Len() > 0:
		if c.ending >= closing {
			c.Timer.After(c.patience)
		}
	case c.ending == halfClosing:
		shutdownWrite(c.fd)
		c.ending = halfClosed
	case c.ending == closing, c.ending == lingering && c.readErr != nil:
		c.Close()
	case c.ending == lingering:
		shutdownWrite(c.fd)
		c.ending = awaitingFIN
		c.Timer.After(lingerTime)
	}
}

func (c *Conn) linger() {
	for c.in.Release(&c.loop.Buffers); c.Read(); {
		c.in.Release(&c.loop.Buffers)
	}
	if c.Broken() || c.ending == awaitingFIN && c.readErr != nil {
		c.Close()
	}
}

// Close closes the socket now. Queued output is dropped.
func (c *Conn) Close() {
	if c.closed {
		return
	}
	c.closed, c.readable = true, false
	closeSocket(c.fd)
	c.loop.Forget(c.watch)
	c.Timer.Release()
	c.in.Release(&c.loop.Buffers)
	c.out.Release(&c.loop.Buffers)
	c.owner.Closed()
}

// Abort closes with a reset, so that the peer cannot take what it has received
// for all that there was.
func (c *Conn) Abort() {
	if !c.closed && c.ending != awaitingFIN {
		_ = unix.SetsockoptLinger(c.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // cannot fail on an open socket
	}
	c.Close()
}

type connTimer Conn

func (t *connTimer) Expire() {
	if c := (*Conn)(t); c.ending >= closing {
		c.Abort()
	} else {
		c.owner.Expire()
	}
}
