// Package loop is an epoll event loop with timers and buffered sockets.
//
// A Loop and all that is registered with it belong to the goroutine in Run.
// Other goroutines may call only Post and Stop.
package loop

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Watcher is told of a descriptor's epoll events.
type Watcher interface {
	Event(events uint32)
}

// Watch identifies a registration.
type Watch struct {
	index int32
	// generation tells a late event for a closed descriptor from one for the
	// next user of its slot.
	generation int32
}

type slot struct {
	watcher    Watcher
	generation int32
}

// Loop runs in turns: one read per ready connection, timers, the connections'
// owners, then one write per connection.
type Loop struct {
	epoll  int
	events [256]unix.EpollEvent
	slots  []slot
	free   []int32

	now    time.Duration
	timers timerHeap

	yieldedAt time.Duration

	deferred workQueue[Task]
	dirty    workQueue[*Conn]
	// gathering is flushed when nothing else is ready, or at gatherUntil.
	gathering   workQueue[*Conn]
	gatherUntil time.Duration
	pipes       pipePool
	options     Options
	// Buffers is the loop's pool of memory.
	Buffers Pool
	// OnForget, if set, empties the FreeLists of the loop's users.
	OnForget func()
	// Census, if set, weighs the loop's memory and may close connections. It returns
	// the growth after which it is due again.
	Census func() (allowance int)
	// AskKernel has a census ask about every socket, for input that has not been announced yet.
	AskKernel bool
	// Frugal fixes the receive buffers of the connections that we make. The kernel lets
	// one grow to tens of megabytes, which fill whenever its client pauses.
	Frugal bool

	allowance, inKernel int
	census              uint32 // counts them
	editing             *Conn
	stopped             bool

	mailbox struct {
		sync.Mutex
		bell   int // an eventfd, or -1 once the loop has ended
		posted []func()
	}
}

// Options configure a Loop.
type Options struct {
	// Patience is how long a finished connection's last output may stand still.
	Patience time.Duration
	// HandshakeSlots is a semaphore, shared by the loops, for the TLS handshakes
	// that are computing. It keeps a flood of them from taking the loops' processors.
	HandshakeSlots chan struct{}
	// Descriptors counts down as the loops use them.
	Descriptors *atomic.Int64
	// Panicked hears of each panic that is survived, on any goroutine. If it is nil, none is.
	Panicked func(value any, stack func() []byte)
}

// Task is work for later in the turn.
type Task interface {
	Run()
}

// Defer has the loop run a task before it next waits.
func (l *Loop) Defer(task Task) { l.deferred.queued = append(l.deferred.queued, task) }

// New returns a loop that is ready to Run.
func New(options Options) (*Loop, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create epoll: %w", err)
	}
	l := &Loop{epoll: epoll, now: Clock(), options: options, pipes: pipePool{descriptors: options.Descriptors}}
	if l.mailbox.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err == nil {
		if _, err = l.Watch(l.mailbox.bell, unix.EPOLLIN|unix.EPOLLET, (*postman)(l)); err == nil {
			return l, nil
		}
		unix.Close(l.mailbox.bell)
	}
	unix.Close(epoll)
	return nil, fmt.Errorf("create eventfd: %w", err)
}

// Run serves until Stop, then resets the connections that are left.
func (l *Loop) Run() {
	for !l.stopped {
		events := l.wait()
		l.now = Clock()
		runAll(l, events, l.dispatch, func(event unix.EpollEvent) any { return l.watcherOf(event) })
		l.fireTimers()
		l.deferred.drain(l, Task.Run)
		l.dirty.drain(l, (*Conn).runFlush)
		if len(events) == 0 || l.now >= l.gatherUntil {
			l.gathering.drain(l, (*Conn).runFlush)
		}
	}
	l.close()
}

func (l *Loop) dispatch(event unix.EpollEvent) {
	if watcher := l.watcherOf(event); watcher != nil {
		watcher.Event(event.Events)
	}
}

func (l *Loop) watcherOf(event unix.EpollEvent) Watcher {
	if s := &l.slots[event.Fd]; s.generation == event.Pad {
		return s.watcher
	}
	return nil
}

func (l *Loop) close() {
	l.mailbox.Lock()
	unix.Close(l.mailbox.bell)
	l.mailbox.bell = -1
	l.mailbox.Unlock()
	(*postman)(l).Event(0)
	l.EachConn((*Conn).Abort)
	l.pipes.close()
	unix.Close(l.epoll)
}

var epoch = time.Now()

// Clock is the monotonic time that all loops share.
func Clock() time.Duration { return time.Since(epoch) }

// Now is the Clock at the start of this turn.
func (l *Loop) Now() time.Duration { return l.now }

// Watch registers fd. Closing fd ends the kernel's side of that, and Forget ours.
func (l *Loop) Watch(fd int, events uint32, watcher Watcher) (Watch, error) {
	if len(l.free) == 0 {
		l.free = append(l.free, int32(len(l.slots)))
		l.slots = append(l.slots, slot{})
	}
	index := l.free[len(l.free)-1]
	w := Watch{index, l.slots[index].generation}
	event := unix.EpollEvent{Events: events, Fd: w.index, Pad: w.generation}
	if err := unix.EpollCtl(l.epoll, unix.EPOLL_CTL_ADD, fd, &event); err != nil {
		return Watch{}, err
	}
	l.free = l.free[:len(l.free)-1]
	l.slots[index].watcher = watcher
	l.options.Descriptors.Add(-1)
	return w, nil
}

// Forget drops a registration whose descriptor is closed.
func (l *Loop) Forget(w Watch) {
	l.slots[w.index] = slot{generation: w.generation + 1}
	l.free = append(l.free, w.index)
	l.options.Descriptors.Add(1)
}

// ShortOfDescriptors reports that the loops have used all that they should.
func (l *Loop) ShortOfDescriptors() bool { return l.options.Descriptors.Load() <= 0 }

// Unwatch drops the registration of a descriptor that stays open.
func (l *Loop) Unwatch(fd int, w Watch) {
	_ = unix.EpollCtl(l.epoll, unix.EPOLL_CTL_DEL, fd, nil) // fails only if it is gone already
	l.Forget(w)
}

// EachConn visits the open connections. The visitor may close them.
func (l *Loop) EachConn(visit func(*Conn)) {
	for i := range l.slots {
		if c, ok := l.slots[i].watcher.(*Conn); ok {
			l.Guard(c, func() { visit(c) })
		}
	}
}

// Post has the loop run f, and reports false if the loop has ended.
func (l *Loop) Post(f func()) bool {
	l.mailbox.Lock()
	defer l.mailbox.Unlock()
	if l.mailbox.bell < 0 {
		return false
	}
	if l.mailbox.posted = append(l.mailbox.posted, f); len(l.mailbox.posted) == 1 {
		// Each write is an edge, so the counter need never be read.
		_, _ = unix.Write(l.mailbox.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	}
	return true
}

// Stop makes Run return after the current turn.
func (l *Loop) Stop() { l.Post(func() { l.stopped = true }) }

type postman Loop

func (p *postman) Event(uint32) {
	p.mailbox.Lock()
	posted := p.mailbox.posted
	p.mailbox.posted = nil
	p.mailbox.Unlock()
	for _, f := range posted {
		(*Loop)(p).Guard(nil, f)
	}
}

// workQueue holds what is due some work in this turn.
type workQueue[T any] struct{ queued, spare []T }

// drain leaves what is queued meanwhile for the next turn, so that no
// connection can keep the loop to itself.
func (q *workQueue[T]) drain(l *Loop, run func(T)) {
	due := q.queued
	q.queued = q.spare[:0]
	runAll(l, due, run, itself)
	clear(due)
	q.spare = due
}
