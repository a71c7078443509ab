package loop

import (
	"io"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Owner is the protocol on a Conn. The loop calls it, never the Conn's methods,
// except that Close and Abort call Closed.
type Owner interface {
	// Ready means that something may have changed: input, room for output, an
	// error, or a call of Wake. The owner reads until Read fails or it has to
	// wait for something else, as the same input is not announced twice.
	Ready()
	// Expire means that the Conn's Timer ran out.
	Expire()
	// Closed is the last call.
	Closed()
}

// Meter follows a socket that is on the sockmap fast path.
type Meter interface {
	// Sending comes before each write.
	Sending(n int)
	// Received follows each read, and reports whether a short one has emptied
	// the socket, as it always has with plain TCP.
	Received(n int) (drained bool)
}

const (
	readSize      = 64 << 10
	eagerReadSize = 16 << 10
	// readsPerTurn keeps one very fast connection from starving the others.
	readsPerTurn = 8
)

// Conn is a non-blocking stream socket. It has buffers only while they hold
// bytes, and writes once per turn of the loop.
type Conn struct {
	// Timer is the owner's, until Finish.
	Timer Timer
	Meter Meter

	loop  *Loop
	owner Owner
	fd    int
	watch Watch

	in, out  Buffer
	written  int64
	readErr  error
	writeErr syscall.Errno
	reads    uint8

	connecting bool
	readable   bool // a read may find something
	bulk       bool // the last read was large
	hungUp     bool // a FIN or an error is waiting, so a short read proves nothing
	faulted    bool // the kernel has reported an error
	blocked    bool // a write would fail with EAGAIN
	wantsRoom  bool // Full has answered true
	woken      bool // in loop.woken
	dirty      bool // in loop.dirty
	closed     bool
	ending     ending
	patience   time.Duration // how long Finish waits for progress
}

// Open takes over a connected socket, closing it on failure. The Conn must then
// stay at the same address, and cannot be opened again.
func (c *Conn) Open(l *Loop, fd int, owner Owner) (err error) {
	c.loop, c.fd, c.owner = l, fd, owner
	c.Timer.Init(l, (*connTimer)(c))
	if c.watch, err = l.Watch(fd, unix.EPOLLIN|unix.EPOLLOUT|unix.EPOLLRDHUP|unix.EPOLLET, c); err != nil {
		closeSocket(fd)
		c.closed = true
	}
	return err
}

// OpenConnecting is Open for a socket whose connect is in progress. Output waits.
func (c *Conn) OpenConnecting(l *Loop, fd int, owner Owner) error {
	c.connecting, c.blocked = true, true
	return c.Open(l, fd, owner)
}

// Owner returns the protocol on the connection.
func (c *Conn) Owner() Owner { return c.owner }

// Connecting is true until a connect succeeds.
func (c *Conn) Connecting() bool { return c.connecting }

// Broken reports that the peer is gone, though input may remain to be read.
func (c *Conn) Broken() bool { return c.faulted || c.writeErr != 0 }

// Event implements Watcher.
func (c *Conn) Event(events uint32) {
	const hangUp = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR
	c.faulted = c.faulted || events&unix.EPOLLERR != 0
	c.hungUp = c.hungUp || events&hangUp != 0
	c.readable = c.readable || events&(unix.EPOLLIN|hangUp) != 0
	if c.blocked && events&(unix.EPOLLOUT|unix.EPOLLERR) != 0 {
		c.connecting = c.connecting && c.faulted
		c.blocked = c.connecting
		c.markDirty()
	}
	// Reading for all of a turn's connections before parsing for any keeps the
	// kernel's code and ours from evicting each other.
	if c.readable && c.in.Len() == 0 && !c.bulk {
		c.fill(eagerReadSize)
	}
	c.Wake()
}

// Wake has the loop call Ready soon.
func (c *Conn) Wake() {
	if !c.woken {
		c.woken = true
		c.loop.woken.queued = append(c.loop.woken.queued, c)
	}
}

func (c *Conn) runWake() {
	c.woken = false
	if !c.closed {
		c.notify()
	}
}

func (c *Conn) notify() {
	c.reads = 0
	if c.ending >= closing {
		c.linger()
		return
	}
	c.owner.Ready()
	c.in.shrink(&c.loop.Buffers)
}

// Input returns what has been read and not consumed. It is valid until the next
// Read or Consume.
func (c *Conn) Input() []byte { return c.in.Bytes() }

// Consume drops the first n bytes of Input.
func (c *Conn) Consume(n int) { c.in.Consume(&c.loop.Buffers, n) }

// Pending reports whether Ready would have input or its end to look at.
func (c *Conn) Pending() bool { return c.readable || c.in.Len() > 0 || c.readErr != nil }

// ReadErr is io.EOF or the error that ended the input, once Read has met it.
func (c *Conn) ReadErr() error { return c.readErr }

// Read adds to Input. When it cannot, either ReadErr is set or Ready will follow.
func (c *Conn) Read() bool {
	if !c.readable {
		return false
	}
	if c.reads++; c.reads > readsPerTurn {
		c.reads = readsPerTurn
		c.Wake()
		return false
	}
	return c.fill(max(readSize-c.in.Len(), readSize/2))
}

func (c *Conn) fill(size int) bool {
	spare := c.in.Spare(&c.loop.Buffers, size)
	n, errno := recv(c.fd, spare[:cap(spare)])
	if errno != 0 || n == 0 {
		c.Consume(0)
		c.endRead(errno)
		return false
	}
	c.in.Commit(n)
	c.bulk = n >= eagerReadSize
	drained := c.Meter == nil || c.Meter.Received(n)
	c.readable = n == cap(spare) || c.hungUp || !drained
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
