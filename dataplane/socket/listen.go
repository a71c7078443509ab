package socket

import (
	"errors"
	"math"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// Binding says how to make a socket that waits for clients. One on "::" takes IPv4 too.
type Binding struct {
	Address netip.AddrPort
	UDP     bool
	// Steered is for a UDP socket that eBPF delivers to. Its address need not be
	// local, and it tolerates any other socket on the port that has SO_REUSEADDR.
	Steered bool
	// Beside are this user's sockets whose addresses overlap, without being the same.
	Beside []int
}

// Listen returns a listening TCP socket, or a UDP one that reports each datagram's
// destination.
func (b Binding) Listen() (int, error) {
	create := New
	if b.UDP {
		create = newDatagram
	}
	fd, err := create(b.Address.Addr())
	if err != nil {
		return -1, err
	}
	return closeIfFailed(fd, b.bind(fd))
}

func (b Binding) bind(fd int) error {
	if err := set(fd, b.options()...); err != nil {
		return err
	}
	if len(b.Beside) > 0 {
		// Only for a moment: left on, it would let other processes share the port.
		all := append([]int{fd}, b.Beside...)
		reusePort(all, 1)
		defer reusePort(all, 0)
	}
	if err := unix.Bind(fd, toSockaddr(b.Address)); err != nil || b.UDP {
		return os.NewSyscallError("bind", err)
	}
	const backlog = 1<<16 - 1 // the kernel lowers it to net.core.somaxconn
	return os.NewSyscallError("listen", unix.Listen(fd, backlog))
}

// receiveBuffer absorbs a burst of datagrams while the loop is busy. The kernel
// lowers it to net.core.rmem_max.
const receiveBuffer = 4 << 20

func (b Binding) options() (wanted []option) {
	destinations := option{unix.IPPROTO_IP, unix.IP_PKTINFO, 1}
	if b.Address.Addr().Is6() {
		destinations = option{unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1}
		wanted = append(wanted, option{unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0})
	}
	if b.UDP {
		wanted = append(wanted, destinations, option{unix.SOL_SOCKET, unix.SO_RCVBUF, receiveBuffer})
	}
	if b.Steered {
		wanted = append(wanted, option{unix.IPPROTO_IP, unix.IP_FREEBIND, 1}) // IPv6 obeys it too
	}
	if !b.UDP || b.Steered { // otherwise it would let a later process take our datagrams
		wanted = append(wanted, option{unix.SOL_SOCKET, unix.SO_REUSEADDR, 1})
	}
	return wanted
}

func reusePort(fds []int, value int) {
	for _, fd := range fds {
		_ = set(fd, option{unix.SOL_SOCKET, unix.SO_REUSEPORT, value}) // a failure shows in the bind
	}
}

// Describe returns where a socket from Listen is bound, and an error for any
// descriptor that the loops could not use as one.
func Describe(fd int) (local netip.AddrPort, udp bool, err error) {
	protocol, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PROTOCOL)
	if err != nil {
		return local, false, os.NewSyscallError("getsockopt", err)
	}
	listens, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
	flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	_, unconnected := unix.Getpeername(fd)
	switch own, _ := unix.Getsockname(fd); own := own.(type) {
	case *unix.SockaddrInet4:
		local = netip.AddrPortFrom(netip.AddrFrom4(own.Addr), uint16(own.Port))
	case *unix.SockaddrInet6:
		local = netip.AddrPortFrom(netip.AddrFrom16(own.Addr).Unmap(), uint16(own.Port))
	}
	udp = protocol == unix.IPPROTO_UDP && unconnected != nil
	if tcp := protocol == unix.IPPROTO_TCP && listens == 1; !tcp && !udp || !local.IsValid() || flags&unix.O_NONBLOCK == 0 {
		err = errors.New("it is not a non-blocking TCP or UDP listener")
	}
	return local, udp, err
}

// IgnoreNewConnections has a TCP listener drop each SYN, while the handshakes that
// have begun complete. It affects every process that has the socket.
func IgnoreNewConnections(fd int) error {
	const flagsAt, syn, ack = 13, 0x02, 0x10 // in the TCP header, where the filter's view begins
	program := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsAt},
		{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: syn | ack},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: syn, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},
		{Code: unix.BPF_RET | unix.BPF_K, K: math.MaxUint32},
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	return os.NewSyscallError("setsockopt", unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &filter))
}
