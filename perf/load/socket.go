package load

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"
)

// socket is a net.Conn for a coroutine: Read yields until there is something to
// read, and Write never waits. So TLS and HTTP/2 libraries run inside one event loop.
type socket struct {
	net.Conn // nil: nothing asks for addresses or for one-way deadlines
	fd       int
	yield    func(struct{}) bool
	// readable is cleared by a short read, which spares the read that would only say so.
	readable, hungUp bool
	unsent           bytes.Buffer
}

func dialSocket(kind int, to netip.AddrPort) (*socket, error) {
	fd, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if kind == unix.SOCK_STREAM {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	}
	if err == nil {
		err = unix.Connect(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
	}
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return &socket{fd: fd}, nil
}

// notice takes in the poller's events, and sends what had to wait.
func (s *socket) notice(events uint32) error {
	s.hungUp = s.hungUp || events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0
	s.readable = s.readable || s.hungUp || events&unix.EPOLLIN != 0
	if s.unsent.Len() == 0 || events&unix.EPOLLOUT == 0 {
		return nil
	}
	n, err := s.send(s.unsent.Bytes())
	s.unsent.Next(n)
	return err
}

func (s *socket) Read(p []byte) (int, error) {
	for {
		if !s.readable && !s.yield(struct{}{}) {
			return 0, net.ErrClosed
		}
		n, errno := transfer(unix.SYS_RECVFROM, s.fd, p, 0)
		s.readable = n == len(p) || s.hungUp
		switch {
		case errno == unix.EAGAIN:
			s.readable = false
		case errno != 0:
			return 0, errno
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (s *socket) Write(p []byte) (n int, err error) {
	if s.unsent.Len() == 0 {
		n, err = s.send(p)
	}
	s.unsent.Write(p[n:])
	return len(p), err
}

func (s *socket) send(p []byte) (int, error) {
	n, errno := transfer(unix.SYS_SENDTO, s.fd, p, unix.MSG_NOSIGNAL)
	if errno != 0 && errno != unix.EAGAIN {
		return 0, errno
	}
	return n, nil
}

func (s *socket) Close() error { return unix.Close(s.fd) }

func (s *socket) SetDeadline(time.Time) error { return nil }
