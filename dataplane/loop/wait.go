package loop

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// briefWait is how long the loop waits without telling Go's scheduler. Telling
// it costs a hand-over of the processor and wakes the monitor thread, which
// under load would happen on most turns. The runtime can still stop the loop for
// a collection, as its signal interrupts the wait.
const briefWait = 5 * time.Millisecond

// yieldInterval, with a briefWait, stays under the 10 ms after which Go preempts a
// goroutine. Being preempted takes a signal and a move to another thread, which a
// hundred requests a second would wait for.
const yieldInterval = 2 * time.Millisecond

// goyield starts a new time slice. Unlike runtime.Gosched, it wakes no other thread.
// The runtime keeps it for outside use: see go.dev/issue/67401.
//
//go:linkname goyield runtime.goyield
func goyield()

// wait returns the next events, or none once other work is due.
func (l *Loop) wait() []unix.EpollEvent {
	if l.now-l.yieldedAt >= yieldInterval {
		l.yieldedAt = l.now
		goyield()
	}
	timeout := l.timers.until(l.now)
	if len(l.deferred.queued)+len(l.dirty.queued)+len(l.gathering.queued) > 0 {
		timeout = 0
	}
	n, _, errno := syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(l.epoll),
		uintptr(unsafe.Pointer(&l.events)), uintptr(len(l.events)), uintptr(milliseconds(min(timeout, briefWait))), 0, 0)
	if errno != 0 {
		return nil // interrupted
	}
	if n > 0 || timeout <= briefWait {
		return l.events[:n]
	}
	return l.sleep(timeout - briefWait)
}

// sleep is the wait of an idle loop.
func (l *Loop) sleep(timeout time.Duration) []unix.EpollEvent {
	n, err := unix.EpollWait(l.epoll, l.events[:], milliseconds(timeout))
	if err != nil {
		return nil // interrupted
	}
	return l.events[:n]
}

func milliseconds(d time.Duration) int { return int((d + time.Millisecond - 1) / time.Millisecond) }
