package bpf

import (
	"errors"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// TrapBlockingReader sends one byte of urgent data, by TCP, on a probe's socket.
// A backend that then waits inside a read sees no more redirected bytes. One that
// waits in poll(2) or the like is unaffected, and neither is given the byte.
//
// That is because a read of a mapped socket is handed to plain TCP when only
// TCP's queue holds anything. TCP steps over the urgent byte, and a blocking read
// goes to sleep there, where it never looks at the redirected queue. A signal
// restarts the read, and so opens the trap until the next call.
func (p *Pair) TrapBlockingReader(socket syscall.Conn) error {
	// With SO_OOBINLINE the byte is read after all. A line's end then spoils the probe.
	return p.bypass(socket, []byte("\n"), unix.MSG_OOB)
}

// SendByTCP sends a few bytes on a probe's socket and leaves the backend mapped. Only a
// trapped reader gets them ahead of what was redirected before. FIONREAD may miss them.
func (p *Pair) SendByTCP(socket syscall.Conn, data []byte) error { return p.bypass(socket, data, 0) }

func (p *Pair) bypass(socket syscall.Conn, data []byte, flags int) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	atomic.StoreUint32(&p.slot.Bypassed, 1)
	defer atomic.StoreUint32(&p.slot.Bypassed, 0)
	controlErr := raw.Control(func(fd uintptr) { err = sendNow(int(fd), data, flags) })
	return errors.Join(controlErr, err)
}

// sendNow leaves out an urgent byte while the last still waits for the congestion
// window. Of two in one segment, the first would be ordinary data.
func sendNow(fd int, data []byte, flags int) error {
	if unsent, err := unix.IoctlGetInt(fd, unix.SIOCOUTQNSD); err != nil || unsent > 0 && flags&unix.MSG_OOB != 0 {
		return err
	}
	return unix.Send(fd, data, flags|unix.MSG_NOSIGNAL)
}
