package socket

import (
	"encoding/binary"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Accept returns the next connection and both of its addresses. On a steered
// connection the local one is what the client dialled, not the listener's.
//
// It makes the calls directly because the library's allocate, look up the
// socket's protocol with one more, and hand the processor to the scheduler.
func Accept(listener int) (fd int, local, remote netip.AddrPort, errno syscall.Errno) {
	var own, peer rawAddress
	ownSize, peerSize := uint32(len(own)), uint32(len(peer))
	accepted, _, errno := syscall.RawSyscall6(unix.SYS_ACCEPT4, uintptr(listener),
		uintptr(unsafe.Pointer(&peer)), uintptr(unsafe.Pointer(&peerSize)), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
	if errno != 0 {
		return -1, local, remote, errno
	}
	_, _, errno = syscall.RawSyscall(unix.SYS_GETSOCKNAME, accepted, uintptr(unsafe.Pointer(&own)), uintptr(unsafe.Pointer(&ownSize)))
	if errno != 0 {
		unix.Close(int(accepted))
		return -1, local, remote, errno
	}
	return int(accepted), own.addrPort(), peer.addrPort(), 0
}

// rawAddress is a sockaddr_in or a sockaddr_in6.
type rawAddress [unix.SizeofSockaddrInet6]byte

func (a *rawAddress) is4() bool { return binary.NativeEndian.Uint16(a[:]) == unix.AF_INET }

func (a *rawAddress) addrPort() netip.AddrPort {
	port := binary.BigEndian.Uint16(a[2:])
	if a.is4() {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(a[4:])), port)
	}
	return netip.AddrPortFrom(netip.AddrFrom16([16]byte(a[8:])).Unmap(), port)
}
