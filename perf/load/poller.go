package load

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// poller waits for sockets and for a moment in time. Go's own timers are a
// millisecond coarse in an idle process, which is more than the latencies measured.
type poller struct {
	epoll, timer int
	epoch        time.Time
	alarm        time.Duration
	events       []unix.EpollEvent
	ready        map[int32]func(events uint32)
}

func newPoller() (*poller, error) {
	epoll, epollErr := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	timer, timerErr := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	p := &poller{epoll: epoll, timer: timer, epoch: time.Now(), events: make([]unix.EpollEvent, 256), ready: map[int32]func(uint32){}}
	return p, errors.Join(epollErr, timerErr, p.watch(timer, func(uint32) { p.alarm = 0 }))
}

func (p *poller) now() time.Duration { return time.Since(p.epoch) }

// watch has ready called at each change of a descriptor's state, until it is closed.
func (p *poller) watch(fd int, ready func(events uint32)) error {
	p.ready[int32(fd)] = ready
	const changes = unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLRDHUP | unix.EPOLLET
	return unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: changes, Fd: int32(fd)})
}

// wait returns the events that come by the given time, or none.
func (p *poller) wait(until time.Duration) ([]unix.EpollEvent, error) {
	timeout := 0
	if left := until - p.now(); left > 0 {
		timeout = -1
		if err := p.setAlarm(until, left); err != nil {
			return nil, err
		}
	}
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.epoll),
		uintptr(unsafe.Pointer(&p.events[0])), uintptr(len(p.events)), uintptr(timeout), 0, 0)
	switch errno {
	case 0:
		return p.events[:n], nil
	case unix.EINTR:
		return nil, nil
	}
	return nil, errno
}

func (p *poller) setAlarm(at, left time.Duration) error {
	if p.alarm == at {
		return nil
	}
	p.alarm = at
	return unix.TimerfdSettime(p.timer, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left))}, nil)
}

func (p *poller) close() {
	unix.Close(p.epoll)
	unix.Close(p.timer)
}

// transfer receives or sends without telling Go's scheduler, whose monitor would
// otherwise keep waking on the one CPU that we have.
func transfer(call uintptr, fd int, data []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
