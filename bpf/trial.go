package bpf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// trialTimeout is reached only on a faulty kernel, so it can allow for a very busy machine.
const trialTimeout = 10 * time.Second

// trial is a paired loopback connection, with both ends in this process.
type trial struct {
	engine, backend trialSocket
	pair            *Pair
	held            closers
}

func newTrial(f *FastPath) (*trial, error) {
	t := &trial{}
	err := t.connect(f)
	switch {
	case err != nil:
	case t.pair.in(fastPathPhasePHASE_REGISTERED):
		err = ErrOutsideCgroup
	case !t.pair.Settle():
		err = errors.New("a loopback connection did not pair: another program may be mapping sockets")
	default:
		return t, nil
	}
	t.close()
	return nil, err
}

// connect returns once the connection is accepted, by when pairing is decided.
func (t *trial) connect(f *FastPath) error {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	deadline := time.Now().Add(trialTimeout)

	dialer := net.Dialer{Deadline: deadline, Control: func(_, _ string, raw syscall.RawConn) (err error) {
		controlErr := raw.Control(func(fd uintptr) { t.pair, err = f.Register(int(fd), ServerID{}) })
		return errors.Join(controlErr, err)
	}}
	engine, err := dialer.Dial("tcp4", listener.Addr().String())
	if err != nil {
		return err
	}
	if t.engine, err = t.adopt(engine, deadline); err != nil {
		return err
	}
	backend, err := acceptFrom(listener.(*net.TCPListener), engine.LocalAddr(), deadline)
	if err != nil {
		return err
	}
	t.backend, err = t.adopt(backend, deadline)
	return err
}

// acceptFrom turns away anyone else who happens on the port.
func acceptFrom(listener *net.TCPListener, peer net.Addr, deadline time.Time) (net.Conn, error) {
	if err := listener.SetDeadline(deadline); err != nil {
		return nil, err
	}
	for {
		conn, err := listener.Accept()
		if err != nil || conn.RemoteAddr().String() == peer.String() {
			return conn, err
		}
		conn.Close()
	}
}

// adopt fixes the buffer sizes, so that backpressure does not depend on the host's tuning.
func (t *trial) adopt(conn net.Conn, deadline time.Time) (trialSocket, error) {
	t.held = append(t.held, conn)
	tcp := conn.(*net.TCPConn)
	raw, err := tcp.SyscallConn()
	return trialSocket{tcp, raw}, errors.Join(err, tcp.SetDeadline(deadline), tcp.SetWriteBuffer(2*Window), tcp.SetReadBuffer(2*Window))
}

// expectRedirected relies on trials being the first owners of their slots.
func (t *trial) expectRedirected(toBackend, fromBackend int) error {
	to, from := int(t.pair.slot.ToBackend.Sent), int(t.pair.slot.FromBackend.Sent)
	if to != toBackend || from != fromBackend {
		return fmt.Errorf("%d and %d bytes were redirected, not %d and %d", to, from, toBackend, fromBackend)
	}
	return nil
}

func (t *trial) close() {
	_ = t.held.close() // the verdict is already in
	if t.pair != nil {
		t.pair.Release()
	}
}

type trialSocket struct {
	*net.TCPConn
	raw syscall.RawConn
}

// fill makes non-blocking writes, a window at a time, until the socket has
// taken some of the data and will take no more.
func (s trialSocket) fill(data []byte) (written int, err error) {
	waitErr := s.raw.Write(func(fd uintptr) (done bool) {
		for written < len(data) && err == nil {
			var n int
			n, err = unix.Write(int(fd), data[written:min(written+Window, len(data))])
			written += max(n, 0)
		}
		if errors.Is(err, unix.EAGAIN) {
			err = nil
			return written > 0
		}
		return true
	})
	return written, errors.Join(waitErr, err)
}

// expectQueued waits until the socket is readable, and checks what FIONREAD gives.
func (s trialSocket) expectQueued(want int) (err error) {
	var queued int
	waitErr := s.raw.Read(func(fd uintptr) (done bool) {
		if _, _, err = unix.Recvfrom(int(fd), make([]byte, 1), unix.MSG_PEEK); errors.Is(err, unix.EAGAIN) {
			return false
		}
		queued, err = unix.IoctlGetInt(int(fd), unix.SIOCINQ)
		return true
	})
	if waitErr == nil && err == nil && queued != want {
		return fmt.Errorf("FIONREAD gave %d with %d bytes waiting", queued, want)
	}
	return errors.Join(waitErr, err)
}

func (s trialSocket) expect(want []byte) error {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(s, got); err != nil {
		return err
	}
	if !bytes.Equal(got, want) {
		return errors.New("bytes arrived changed or out of order")
	}
	return nil
}

// awaitUrgentMark waits until an urgent byte is next to be read, or is no longer.
func (s trialSocket) awaitUrgentMark(want bool) (err error) {
	for deadline := time.Now().Add(trialTimeout); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		var atMark int
		controlErr := s.raw.Control(func(fd uintptr) { atMark, err = unix.IoctlGetInt(int(fd), unix.SIOCATMARK) })
		if controlErr != nil || err != nil || (atMark != 0) == want {
			return errors.Join(controlErr, err)
		}
	}
	return errors.New("an urgent byte did not reach the reader")
}

// expectOnlyEOF makes one blocking read, which no signal may restart.
func (s trialSocket) expectOnlyEOF() (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	all.Val[0] = ^all.Val[0]
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &all, &before); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)) }()

	var n int
	controlErr := s.raw.Control(func(fd uintptr) {
		limit := unix.NsecToTimeval(int64(trialTimeout))
		err = errors.Join(unix.SetNonblock(int(fd), false), unix.SetsockoptTimeval(int(fd), unix.SOL_SOCKET, unix.SO_RCVTIMEO, &limit))
		if err == nil {
			n, err = unix.Read(int(fd), make([]byte, 1))
		}
	})
	if n > 0 {
		return errors.New("a trapped reader saw redirected bytes")
	}
	return errors.Join(controlErr, err)
}
