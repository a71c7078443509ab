package loop

import (
	"math"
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

// Conn is a non-blocking stream socket, with or without TLS. It has buffers only
// while they hold bytes, and writes once per turn of the loop.
type Conn struct {
	// Timer is the owner's, until Finish.
	Timer Timer
	Meter Meter
	// Gather lets output wait for more, as long as the loop has other work anyway.
	Gather bool
	// FromClient is set on a connection that was accepted.
	FromClient bool
	// OnClose, if set, is called as the socket closes, whoever owns it then.
	OnClose func()

	loop  *Loop
	owner Owner
	fd    int
	watch Watch

	in, out Buffer  // as the owner sees them
	secure  *secure // nil without TLS
	pipe    *Pipe   // output that follows the first pipeAt bytes of out
	pipeAt  int

	pipeMovedAt time.Duration

	written    int64
	received   int64
	writeLimit int64 // that written may reach
	readErr    error
	writeErr   syscall.Errno
	reads      uint8

	connecting  bool
	readable    bool // a read may find something
	bulk        bool // the last read was large
	hungUp      bool // a FIN or an error is waiting, so a short read proves nothing
	faulted     bool // the kernel has reported an error
	blocked     bool // a write would fail with EAGAIN
	wantsRoom   bool // Full has answered true
	woken       bool // in loop.deferred
	dirty       bool // in loop.dirty
	closed      bool
	abandoned   bool
	ending      ending
	giveUpAt    time.Duration // when Finish stops waiting
	lastBacklog int

	// For the loop's census.
	census   uint32
	served   bool
	servedAt time.Duration
	emptyAt  int64 // written, when the kernel was last seen to hold none of it
	marks    [2]mark
}

// Open takes over a connected socket, closing it on failure.
func (l *Loop) Open(fd int, owner Owner) (*Conn, error) {
	c := &Conn{loop: l, fd: fd, owner: owner, writeLimit: math.MaxInt64, servedAt: l.now, marks: [2]mark{{at: l.now}, {at: l.now}}}
	l.Grow(SocketWeight + unaskedOutput)
	c.Timer.Init(l, (*connTimer)(c))
	var err error
	if c.watch, err = l.Watch(fd, unix.EPOLLIN|unix.EPOLLOUT|unix.EPOLLRDHUP|unix.EPOLLET, c); err != nil {
		closeSocket(fd)
		return nil, err
	}
	return c, nil
}

// OpenConnecting is Open for a socket whose connect is in progress.
func (l *Loop) OpenConnecting(fd int, owner Owner) (*Conn, error) {
	c, err := l.Open(fd, owner)
	if err == nil {
		c.connecting, c.blocked = true, true
	}
	return c, err
}

// Loop returns the one that the connection belongs to.
func (c *Conn) Loop() *Loop { return c.loop }

// Owner returns the protocol on the connection.
func (c *Conn) Owner() Owner { return c.owner }

// HandOver gives the connection, with its input and timer, to the next protocol.
func (c *Conn) HandOver(owner Owner) {
	c.owner = owner
	c.Wake()
}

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
		c.Flush()
	}
	// Reading for all of a turn's connections before parsing for any keeps the
	// kernel's code and ours from evicting each other.
	if c.readable && !c.bulk && c.in.Len() == 0 && c.socketInput().Len() == 0 {
		c.fill(eagerReadSize)
	}
	c.Wake()
}

// Wake has the loop call Ready soon.
func (c *Conn) Wake() {
	if !c.woken {
		c.woken = true
		c.loop.Defer((*wakeUp)(c))
	}
}

type wakeUp Conn

func (w *wakeUp) Run() {
	c := (*Conn)(w)
	c.woken, c.reads = false, 0
	switch {
	case c.closed:
	case c.ending >= closing:
		c.linger()
	case c.Handshaking() && (!c.Broken() || c.mayHoldAlert()):
		c.feedHandshake()
	default:
		c.owner.Ready()
	}
	c.in.shrink(&c.loop.Buffers)
	if c.secure != nil {
		c.secure.in.shrink(&c.loop.Buffers)
	}
	if c.readable {
		c.loop.Grow(queueGrowth)
	}
	c.loop.checkGrowth()
}
