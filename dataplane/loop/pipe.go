package loop

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Splices reports whether the kernel can move this connection's bytes by itself.
// It cannot decrypt them, and does not see those on the fast path.
func (c *Conn) Splices() bool { return c.secure == nil && c.Meter == nil }

// Bulky reports whether input has been arriving in pieces that are worth splicing.
func (c *Conn) Bulky() bool { return c.bulk }

// ReadPipe is Read into a pipe, for a Conn that Splices and has no Input. After
// nil, try Read.
func (c *Conn) ReadPipe(most int64) *Pipe {
	if !c.mayRead() {
		return nil
	}
	p := c.loop.pipes.get(most > usualPipe && !c.loop.Frugal)
	if p == nil {
		return nil
	}
	// A pipe can run out of slots before bytes, so a short splice proves nothing.
	n, errno := splice(c.fd, p.write, int(min(most, largePipe)))
	if errno != 0 || n == 0 {
		c.loop.pipes.put(p)
		// Splicing also stops at a byte of urgent data, so leave EAGAIN and EOF to Read.
		if errno != 0 && errno != unix.EAGAIN {
			c.endRead(errno)
		}
		return nil
	}
	c.countInput(n)
	c.loop.Grow(n)
	p.size, c.bulk = n, n >= eagerReadSize/4 && int64(n) < most // what follows the last of a body is a head
	return p
}

// WritePipe takes a pipe from ReadPipe, for a Conn that Splices and is not Full.
func (c *Conn) WritePipe(p *Pipe) {
	c.Serve()
	c.pipe, c.pipeAt = p, c.out.Len()
	if !c.blocked {
		c.drainPipe()
	}
}

// PipeMovedAt is when the socket last took bytes from a pipe. A slow peer may need minutes
// to empty one, and the owner hears nothing until it has.
func (c *Conn) PipeMovedAt() time.Duration { return c.pipeMovedAt }

// drainPipe sends the pipe and what is ahead of it, and reports whether all has gone.
func (c *Conn) drainPipe() bool {
	n := c.send(c.out.Bytes()[:c.pipeAt], nil, unix.MSG_MORE)
	c.out.Consume(&c.loop.Buffers, n)
	for c.pipeAt -= n; c.pipe.size > 0 && c.writeErr == 0; {
		if c.blocked {
			return false
		}
		if n, errno := splice(c.pipe.read, c.fd, c.pipe.size); errno != 0 {
			c.failWrite(errno, 0)
		} else {
			c.pipe.size -= n
			c.written, c.pipeMovedAt = c.written+int64(n), c.loop.now
		}
	}
	c.releasePipe()
	c.announceRoom()
	return true
}

func (c *Conn) releasePipe() {
	if c.pipe != nil {
		c.loop.pipes.put(c.pipe)
		c.pipe = nil
	}
}

func splice(from, to, size int) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), 0, uintptr(size), unix.SPLICE_F_MOVE|unix.SPLICE_F_NONBLOCK)
	return int(n), errno
}
