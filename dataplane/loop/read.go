package loop

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/socket"
)

const (
	readSize      = 64 << 10
	eagerReadSize = 16 << 10
	// readsPerTurn keeps one very fast connection from starving the others.
	readsPerTurn = 8
)

// Input returns what has been read and not consumed. It is valid until the next
// Read or Consume.
func (c *Conn) Input() []byte { return c.in.Bytes() }

// Consume drops the first n bytes of Input.
func (c *Conn) Consume(n int) { c.in.Consume(&c.loop.Buffers, n) }

// Pending reports whether Ready would have input or its end to look at.
func (c *Conn) Pending() bool {
	return c.readable || c.in.Len() > 0 || c.readErr != nil || c.socketInput().Len() > 0
}

// ReadErr is io.EOF or the error that ended the input. Ask after Read has failed.
func (c *Conn) ReadErr() error {
	if c.secure != nil {
		return c.secure.readErr(c.readErr)
	}
	return c.readErr
}

// Read adds to Input. When it cannot, either ReadErr is set or Ready will follow.
func (c *Conn) Read() bool {
	if c.secure == nil {
		return c.readSocket()
	}
	for !c.decrypt() {
		if c.secure.err != nil || !c.readSocket() {
			return false
		}
	}
	return true
}

func (c *Conn) socketInput() *Buffer {
	if c.secure != nil {
		return &c.secure.in
	}
	return &c.in
}

func (c *Conn) readSocket() bool {
	return c.mayRead() && c.fill(max(readSize-c.socketInput().Len(), readSize/2))
}

func (c *Conn) mayRead() bool {
	if c.readable && c.reads == readsPerTurn {
		c.Wake()
		return false
	}
	if c.readable {
		c.reads++
	}
	return c.readable
}

func (c *Conn) fill(size int) bool {
	in := c.socketInput()
	spare := in.Spare(&c.loop.Buffers, size)
	n, errno := socket.Receive(c.fd, spare[:cap(spare)])
	if errno != 0 || n == 0 {
		in.Consume(&c.loop.Buffers, 0) // gives back the memory if that leaves it empty
		c.endRead(errno)
		return false
	}
	in.Commit(n)
	c.countInput(n)
	drained := c.Meter == nil || c.Meter.Received(n)
	c.bulk, c.readable = n >= eagerReadSize, n == cap(spare) || c.hungUp || !drained
	return true
}

func (c *Conn) endRead(errno syscall.Errno) {
	c.readable = false
	switch {
	case errno == unix.EAGAIN || c.readErr != nil:
	case errno != 0:
		c.readErr = errno
	case c.writeErr != 0 && c.writeErr != unix.EPIPE:
		// The kernel reports a reset once. A write took it, and what looks like
		// the end of the input is not.
		c.readErr = c.writeErr
	default:
		c.readErr = io.EOF
	}
}
