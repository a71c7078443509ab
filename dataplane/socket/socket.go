// Package socket makes the engine's non-blocking TCP sockets.
package socket

import (
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// options are set on every socket; accepted ones inherit them. Keep-alive finds
// peers that vanished, and refreshes connection tracking for a connection on
// the fast path, which sends no packets of its own.
var options = [...]struct{ level, name, value int }{
	{unix.IPPROTO_TCP, unix.TCP_NODELAY, 1},
	{unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, 60},
	{unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1},
}

// New returns a socket for the family of ip. It is never MPTCP, which a sockmap
// cannot hold.
func New(ip netip.Addr) (int, error) {
	family := unix.AF_INET6
	if ip.Is4() {
		family = unix.AF_INET
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, unix.IPPROTO_TCP)
	if err != nil {
		return -1, os.NewSyscallError("socket", err)
	}
	for _, o := range options {
		if err := unix.SetsockoptInt(fd, o.level, o.name, o.value); err != nil {
			unix.Close(fd)
			return -1, os.NewSyscallError("setsockopt", err)
		}
	}
	return fd, nil
}

// Connect starts to connect fd.
func Connect(fd int, address netip.AddrPort) error {
	if err := unix.Connect(fd, toSockaddr(address)); err != unix.EINPROGRESS {
		return os.NewSyscallError("connect", err)
	}
	return nil
}

// Listen returns a listening socket. One on "::" takes IPv4 too.
func Listen(address netip.AddrPort) (int, error) {
	fd, err := New(address.Addr())
	if err != nil {
		return -1, err
	}
	if err = bindAndListen(fd, address); err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// bindAndListen leaves SO_REUSEPORT off: with it, we could end up sharing a port
// with another process.
func bindAndListen(fd int, address netip.AddrPort) error {
	err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	if err == nil && address.Addr().Is6() {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	}
	if err != nil {
		return os.NewSyscallError("setsockopt", err)
	}
	if err := unix.Bind(fd, toSockaddr(address)); err != nil {
		return os.NewSyscallError("bind", err)
	}
	const backlog = 1<<16 - 1 // the kernel lowers it to net.core.somaxconn
	return os.NewSyscallError("listen", unix.Listen(fd, backlog))
}

func toSockaddr(address netip.AddrPort) unix.Sockaddr {
	if address.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}
