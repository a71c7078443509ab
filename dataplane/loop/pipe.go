package loop

import (
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	pipeSize = 256 << 10
	// A loop has at most maxPipes, at two descriptors each, and copies beyond that.
	maxPipes  = 64
	keptPipes = 8
)

// Pipe holds bytes on their way from one socket to another, in the kernel.
type Pipe struct {
	read, write int
	size        int
}

// Len is the number of bytes in the pipe.
func (p *Pipe) Len() int { return p.size }

type pipePool struct {
	free        []*Pipe
	open        int
	descriptors *atomic.Int64
}

// get returns nil when no pipe is to be had.
func (pool *pipePool) get() *Pipe {
	if last := len(pool.free) - 1; last >= 0 {
		p := pool.free[last]
		pool.free = pool.free[:last]
		return p
	}
	var ends [2]int
	if pool.open == maxPipes || pool.descriptors.Load() < 2*maxPipes || unix.Pipe2(ends[:], unix.O_NONBLOCK|unix.O_CLOEXEC) != nil {
		return nil
	}
	pool.open++
	pool.descriptors.Add(-2)
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETPIPE_SZ, pipeSize) // a smaller pipe is only slower
	return &Pipe{read: ends[0], write: ends[1]}
}

func (pool *pipePool) put(p *Pipe) {
	if p.size == 0 && len(pool.free) < keptPipes {
		pool.free = append(pool.free, p)
		return
	}
	pool.open--
	pool.descriptors.Add(2)
	p.close()
}

func (p *Pipe) close() {
	unix.Close(p.read)
	unix.Close(p.write)
}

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
	p := c.loop.pipes.get()
	if p == nil {
		return nil
	}
	// A pipe can run out of slots before bytes, so a short splice proves nothing.
	n, errno := splice(c.fd, p.write, int(min(most, pipeSize)))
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
			c.written += int64(n)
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
