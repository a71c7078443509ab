package socket

import (
	"encoding/binary"
	"net/netip"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func newDatagram(ip netip.Addr) (int, error) {
	fd, err := unix.Socket(familyOf(ip), unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	return fd, os.NewSyscallError("socket", err)
}

// DialDatagrams returns a UDP socket that talks to one address.
func DialDatagrams(address netip.AddrPort) (int, error) {
	fd, err := newDatagram(address.Addr())
	if err != nil {
		return -1, err
	}
	return closeIfFailed(fd, Connect(fd, address))
}

// Path is both ends of a datagram that a listener received, in the form that a reply
// needs. It is comparable.
type Path struct {
	peer rawAddress
	// control is an IP_PKTINFO or IPV6_PKTINFO message, which holds our own address.
	control     [controlWords]uint64
	controlSize uint8
}

const controlWords = (unix.SizeofCmsghdr + unix.SizeofInet6Pktinfo + 7) / 8

// LocalIP is the address that the datagram was sent to.
func (p *Path) LocalIP() netip.Addr {
	data := p.pktinfo()
	if p.peer.is4() {
		return netip.AddrFrom4([4]byte(data[4:])) // in_pktinfo's ipi_spec_dst
	}
	return netip.AddrFrom16([16]byte(data)).Unmap()
}

// PeerIP is the address that it came from.
func (p *Path) PeerIP() netip.Addr { return p.peer.addrPort().Addr() }

func (p *Path) pktinfo() []byte {
	return (*[controlWords * 8]byte)(unsafe.Pointer(&p.control))[unix.SizeofCmsghdr:]
}

func (p *Path) header(data *unix.Iovec, controlSize int) unix.Msghdr {
	header := unix.Msghdr{Name: &p.peer[0], Namelen: uint32(len(p.peer)), Iov: data, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&p.control))}
	header.SetControllen(controlSize)
	return header
}

// Receive reads a datagram from a listener.
func (p *Path) Receive(listener int, buffer []byte) (int, syscall.Errno) {
	*p = Path{}
	data := iovec(buffer)
	header := p.header(&data, controlWords*8)
	n, _, errno := syscall.RawSyscall(unix.SYS_RECVMSG, uintptr(listener), uintptr(unsafe.Pointer(&header)), 0)
	p.controlSize = uint8(header.Controllen)
	// Forget the interface, so that replies are routed like any other packet.
	if p.peer.is4() {
		binary.NativeEndian.PutUint32(p.pktinfo(), 0)
	} else {
		binary.NativeEndian.PutUint32(p.pktinfo()[16:], 0)
	}
	return int(n), errno
}

// Reply sends a datagram back, from the address that the client used.
func (p *Path) Reply(listener int, payload []byte) syscall.Errno {
	data := iovec(payload)
	header := p.header(&data, int(p.controlSize))
	_, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(listener), uintptr(unsafe.Pointer(&header)), 0)
	return errno
}
