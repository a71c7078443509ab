package listen

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/handover"
)

// checkUnserved asks the kernel whether anything but Sluice listens on address,
// for when a bind cannot tell.
func (p *Ports) checkUnserved(address config.Address, loans handover.Loans) error {
	state := unix.BPF_TCP_LISTEN
	if address.UDP {
		state = unix.BPF_TCP_CLOSE // as any socket that is not connected
	}
	listeners, err := socketsIn(state, address.UDP)
	if err != nil {
		return fmt.Errorf("list the listening sockets: %w", err)
	}
	for _, other := range listeners {
		if at := config.BoundAt(other, address.UDP); overlaps(address, other) && p.bound[at] == nil && !loans.Has(at) {
			return ErrPortServed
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

// socketsIn returns the local addresses of the sockets in a state. The library's own
// query cannot leave out the established ones, of which a gateway has a great many.
func socketsIn(state int, udp bool) ([]netip.AddrPort, error) {
	ipv4, err4 := familyIn(unix.AF_INET, state, udp)
	ipv6, err6 := familyIn(unix.AF_INET6, state, udp)
	return append(ipv4, ipv6...), errors.Join(err4, err6)
}

func familyIn(family uint8, state int, udp bool) ([]netip.AddrPort, error) {
	// Layouts of inet_diag_req_v2 and inet_diag_msg, from sock_diag(7).
	const requestSize, statesAt, portAt, addressAt = 56, 4, 4, 8
	query := make([]byte, requestSize)
	query[0], query[1] = family, unix.IPPROTO_TCP
	if udp {
		query[1] = unix.IPPROTO_UDP
	}
	binary.NativeEndian.PutUint32(query[statesAt:], 1<<state)
	request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, unix.NLM_F_DUMP)
	request.AddRawData(query)
	replies, err := request.Execute(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY)
	if err != nil && !errors.Is(err, nl.ErrDumpInterrupted) {
		return nil, err
	}
	locals := make([]netip.AddrPort, len(replies))
	for i, reply := range replies {
		ip := netip.AddrFrom16([16]byte(reply[addressAt:])).Unmap()
		if family == unix.AF_INET {
			ip = netip.AddrFrom4([4]byte(reply[addressAt:]))
		}
		locals[i] = netip.AddrPortFrom(ip, binary.BigEndian.Uint16(reply[portAt:]))
	}
	return locals, nil
}
