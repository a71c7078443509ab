package listen

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
)

// checkUnserved asks the kernel whether another process listens on address,
// for when a bind cannot tell.
func (p *Ports) checkUnserved(address config.Address) error {
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		listeners, err := listening(family, address.UDP)
		if err != nil {
			return fmt.Errorf("list the listening sockets: %w", err)
		}
		for _, other := range listeners {
			_, ours := p.bound[config.Address{IP: other.Addr(), Port: other.Port(), UDP: address.UDP}]
			if !ours && overlaps(address, other) {
				return ErrPortServed
			}
		}
	}
	return nil
}

// overlaps takes a socket on "::" to serve IPv4 too, as most do.
func overlaps(address config.Address, other netip.AddrPort) bool {
	ip := other.Addr()
	return address.Port == other.Port() &&
		(!address.IP.IsValid() || address.IP == ip || ip.IsUnspecified() && (ip.Is6() || address.IP.Is4()))
}

// listening returns a family's listening sockets. The library's own query
// cannot leave out the established ones, of which a gateway has a great many.
func listening(family uint8, udp bool) ([]netip.AddrPort, error) {
	// Layouts of inet_diag_req_v2 and inet_diag_msg, from sock_diag(7).
	const requestSize, statesAt, portAt, addressAt = 56, 4, 4, 8
	query := make([]byte, requestSize)
	protocol, state := uint8(unix.IPPROTO_TCP), unix.BPF_TCP_LISTEN
	if udp {
		protocol, state = unix.IPPROTO_UDP, unix.BPF_TCP_CLOSE // as any socket that is not connected
	}
	query[0], query[1] = family, protocol
	binary.NativeEndian.PutUint32(query[statesAt:], 1<<state)
	request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, unix.NLM_F_DUMP)
	request.AddRawData(query)
	replies, err := request.Execute(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY)
	if err != nil && !errors.Is(err, nl.ErrDumpInterrupted) {
		return nil, err
	}
	listeners := make([]netip.AddrPort, len(replies))
	for i, reply := range replies {
		ip := netip.AddrFrom16([16]byte(reply[addressAt:])).Unmap()
		if family == unix.AF_INET {
			ip = netip.AddrFrom4([4]byte(reply[addressAt:]))
		}
		listeners[i] = netip.AddrPortFrom(ip, binary.BigEndian.Uint16(reply[portAt:]))
	}
	return listeners, nil
}
