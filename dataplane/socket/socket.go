// Package socket makes the engine's non-blocking sockets.
package socket

import (
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

type option struct{ level, name, value int }

// streamOptions are set on every TCP socket; accepted ones inherit them. Keep-alive
// finds peers that vanished, and refreshes connection tracking for a connection on
// the fast path, which sends no packets of its own.
var streamOptions = []option{
	{unix.IPPROTO_TCP, unix.TCP_NODELAY, 1},
	{unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, 60},
	{unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1},
}

func set(fd int, options ...option) error {
	for _, o := range options {
		if err := unix.SetsockoptInt(fd, o.level, o.name, o.value); err != nil {
			return os.NewSyscallError("setsockopt", err)
		}
	}
	return nil
}

func closeIfFailed(fd int, err error) (int, error) {
	if err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

func familyOf(ip netip.Addr) int {
	if ip.Is4() {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

// New returns a TCP socket for the family of ip. It is never MPTCP, which a sockmap
// cannot hold.
func New(ip netip.Addr) (int, error) {
	fd, err := unix.Socket(familyOf(ip), unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, unix.IPPROTO_TCP)
	if err != nil {
		return -1, os.NewSyscallError("socket", err)
	}
	return closeIfFailed(fd, set(fd, streamOptions...))
}

// Connect starts to connect fd.
func Connect(fd int, address netip.AddrPort) error {
	if err := unix.Connect(fd, toSockaddr(address)); err != unix.EINPROGRESS {
		return os.NewSyscallError("connect", err)
	}
	return nil
}

func toSockaddr(address netip.AddrPort) unix.Sockaddr {
	if address.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}
