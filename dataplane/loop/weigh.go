package loop

import (
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A loop keeps no exact account of its memory, which would cost every request. It adds up
// what may have grown, and when that passes an allowance it has everything weighed.

const (
	// SocketWeight is about what the kernel's structures and ours take for an empty socket.
	SocketWeight = 5 << 10
	// queueGrowth is what a socket that we have stopped reading may take in unannounced.
	queueGrowth = 128 << 10
	// frugalQueue is ample within a cluster. The kernel doubles it.
	frugalQueue = 256 << 10
	// unaskedOutput may be in the kernel without our making a call to find out.
	unaskedOutput = 8 << 10

	tlsWeight       = 6 << 10
	handshakeWeight = 48 << 10 // with its goroutine
)

// Holder is something that can say how many bytes it keeps in use, with those of what
// it leads to on the way to a backend.
type Holder interface {
	Held() int
}

// HeldBy returns what v holds, if it is a Holder.
func HeldBy(v any) int {
	if holder, ok := v.(Holder); ok {
		return holder.Held()
	}
	return 0
}

// Grow notes that up to n more bytes may be in use.
func (l *Loop) Grow(n int) { l.Buffers.growth += n }

// Overgrown reports that the loop should get its turn back, to run its Census.
func (l *Loop) Overgrown() bool { return l.Buffers.growth > l.allowance }

func (l *Loop) checkGrowth() {
	if l.Overgrown() {
		l.takeCensus()
	}
}

func (l *Loop) takeCensus() {
	l.census, l.inKernel, l.Buffers.growth = l.census+1, 0, 0
	if l.Census == nil {
		l.allowance = math.MaxInt
	} else {
		l.Guard(nil, func() { l.allowance = l.Census() })
	}
}

// InKernel is the kernel's part of what has been weighed in this census.
func (l *Loop) InKernel() int { return l.inKernel }

// Weigh returns the memory of the connection itself, the kernel's included. Within one
// census, only the first to ask is charged.
func (c *Conn) Weigh() int {
	if c.closed || c.census == c.loop.census {
		return 0
	}
	c.census = c.loop.census
	weight := SocketWeight + c.queuedInKernel()
	if c.pipe != nil {
		weight += c.pipe.size
	}
	c.loop.inKernel += weight
	if c.secure != nil {
		weight += c.secure.weight()
	}
	if c.Handshaking() {
		weight += handshakeWeight
	}
	return weight + cap(c.in.data) + cap(c.out.data)
}

// weight allows for the buffers that crypto/tls keeps. They grow by doubling, to fit the
// longest record and the longest handshake message, however much has passed through them.
func (s *secure) weight() int {
	return tlsWeight + cap(s.in.data) + cap(s.out.data) + 2*(s.handshakeBytes+s.controlBytes+s.longestRecord)
}

func (c *Conn) queuedInKernel() int {
	if !c.loop.AskKernel && !c.readable && c.written-c.emptyAt < unaskedOutput {
		return 0
	}
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, _ = unix.RawSyscall6(unix.SYS_GETSOCKOPT, uintptr(c.fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0) // cannot fail on an open socket
	if info[unix.SK_MEMINFO_WMEM_QUEUED] == 0 {
		c.emptyAt = c.written
	}
	return int(info[unix.SK_MEMINFO_RMEM_ALLOC]) + int(info[unix.SK_MEMINFO_WMEM_QUEUED])
}

// countInput fixes a Frugal buffer only once it has been in use, as the kernel starts with less.
func (c *Conn) countInput(n int) {
	if c.received < frugalQueue && c.received+int64(n) >= frugalQueue && c.loop.Frugal && !c.FromClient {
		_ = unix.SetsockoptInt(c.fd, unix.SOL_SOCKET, unix.SO_RCVBUF, frugalQueue) // cannot fail on an open socket
	}
	c.received += int64(n)
}

// Serve notes that the connection is being given some of a response.
func (c *Conn) Serve() { c.servedAt, c.served = c.loop.now, true }

// Waited returns the time since the last Serve, or since the connection opened if there was none.
func (c *Conn) Waited() (_ time.Duration, served bool) { return c.loop.now - c.servedAt, c.served }

// mark is how much a connection had moved at some time.
type mark struct {
	at    time.Duration
	moved int64
}

// Pace returns the bytes moved in a second, on average since an earlier call or the opening.
func (c *Conn) Pace() float64 {
	now := mark{c.loop.now, c.written + c.received}
	if now.at-c.marks[1].at >= time.Second {
		c.marks = [2]mark{c.marks[1], now}
	}
	return float64(now.moved-c.marks[0].moved) / max(now.at-c.marks[0].at, time.Second).Seconds()
}

// Evict resets the connection, after one try at sending its output.
func (c *Conn) Evict() {
	if c.ending = cutting; !c.closed && !c.blocked && c.pipe == nil {
		c.transmit(nil)
	}
	c.Abort()
}

// Held implements Holder, for the buffers that await reuse.
func (p *Pool) Held() (n int) {
	for class, free := range p.free {
		n += len(free) << (class + smallestShift)
	}
	return n
}

// Held implements Holder.
func (q *Queue) Held() (n int) {
	for i := range q.chunks {
		n += cap(q.chunks[i].data)
	}
	return n
}

// Held implements Holder.
func (f *FreeList[T]) Held() (n int) {
	for _, object := range f.free {
		n += int(unsafe.Sizeof(*object)) + HeldBy(object)
	}
	return n
}
