package hostnet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// host is the node's network at one moment.
type host struct {
	ours map[netip.Addr][]local
	// listedFirst has our IPv4 addresses that come before all of their interface's
	// own, as after a DHCP client has replaced those. Programs take the first for
	// the node's address; adding ours again puts it last.
	listedFirst map[netip.Addr]bool

	reserved    map[netip.Addr]string // what the address already is
	localRanges []netip.Prefix        // others' local routes
	subnets     map[netip.Prefix][]int
	devices     map[int]*device // looked up as needed; nil if it has no neighbours
}

// device is an interface on which neighbours are found by ARP and NDP.
type device struct {
	index      int
	hardware   string
	hasCarrier bool
}

func surveyHost() (*host, error) {
	addresses, addressErr := dump(func() ([]netlink.Addr, error) { return netlink.AddrList(nil, netlink.FAMILY_ALL) })
	routes, routeErr := dump(func() ([]netlink.Route, error) {
		return netlink.RouteListFiltered(netlink.FAMILY_ALL, &netlink.Route{Table: unix.RT_TABLE_UNSPEC}, netlink.RT_FILTER_TABLE)
	})
	if err := errors.Join(addressErr, routeErr); err != nil {
		return nil, fmt.Errorf("read the host's addresses and routes: %w", err)
	}
	h := &host{
		ours: map[netip.Addr][]local{}, listedFirst: map[netip.Addr]bool{},
		reserved: map[netip.Addr]string{}, subnets: map[netip.Prefix][]int{}, devices: map[int]*device{},
	}
	for _, route := range routes {
		h.noteRoute(route)
	}
	h.noteAddresses(addresses)
	return h, nil
}

// dump reads a table again if it changed meanwhile.
func dump[T any](list func() ([]T, error)) (entries []T, err error) {
	for range 10 {
		if entries, err = list(); !errors.Is(err, netlink.ErrDumpInterrupted) {
			break
		}
	}
	return entries, err
}

func (h *host) noteAddresses(addresses []netlink.Addr) {
	hasOwnIPv4 := map[int]bool{}
	for _, addr := range addresses {
		subnet := prefixOf(addr.IPNet)
		address := subnet.Addr()
		if isLinkAddress(addr, subnet) {
			h.ours[address] = append(h.ours[address], linkAddress{address, addr.LinkIndex})
			h.listedFirst[address] = address.Is4() && !hasOwnIPv4[addr.LinkIndex]
			continue
		}
		hasOwnIPv4[addr.LinkIndex] = hasOwnIPv4[addr.LinkIndex] || address.Is4()
		h.noteSubnet(subnet.Masked(), addr.LinkIndex)
		h.reserved[prefixOf(addr.Peer).Addr()] = "the far end of one of the node's links"
		h.reserved[addressOf(addr.Broadcast)] = "a subnet's broadcast address"
		h.reserved[address] = "one of the node's own addresses"
	}
}

func (h *host) noteSubnet(subnet netip.Prefix, index int) {
	if subnet.IsSingleIP() {
		return
	}
	h.subnets[subnet] = append(h.subnets[subnet], index)
	if subnet.Bits() == subnet.Addr().BitLen()-1 {
		return // both addresses are hosts'
	}
	h.reserved[subnet.Addr()] = "a subnet's own address"
	if subnet.Addr().Is4() {
		last := binary.BigEndian.Uint32(subnet.Addr().AsSlice()) | math.MaxUint32>>subnet.Bits()
		h.reserved[addressOf(binary.BigEndian.AppendUint32(nil, last))] = "a subnet's broadcast address"
	}
}

func (h *host) noteRoute(route netlink.Route) {
	h.noteGateway(route.Gw, route.Via)
	for _, hop := range route.MultiPath {
		h.noteGateway(hop.Gw, hop.Via)
	}
	to := prefixOf(route.Dst)
	isLocal := route.Table == unix.RT_TABLE_LOCAL && route.Type == unix.RTN_LOCAL
	switch {
	case isLocal && to.IsSingleIP() && route.Protocol == routeProtocol:
		h.ours[to.Addr()] = append(h.ours[to.Addr()], localRoute{to.Addr()})
	case isLocal && to.IsSingleIP() && route.Protocol == unix.RTPROT_KERNEL:
		// It stands for an interface's address, which may be ours.
	case isLocal && to.IsSingleIP():
		h.reserved[to.Addr()] = "one of the node's own addresses"
	case isLocal:
		h.localRanges = append(h.localRanges, to)
	case isAdvertisedSubnet(route) && to.Bits() > 0:
		h.noteSubnet(to, route.LinkIndex)
	}
}

// isAdvertisedSubnet finds the subnet of a node whose address, from DHCPv6, has none.
func isAdvertisedSubnet(route netlink.Route) bool {
	learned := route.Protocol == unix.RTPROT_RA || route.Protocol == unix.RTPROT_KERNEL
	return learned && route.Family == netlink.FAMILY_V6 && route.Type == unix.RTN_UNICAST && route.Gw == nil && route.LinkIndex != 0
}

func (h *host) noteGateway(gateway net.IP, via netlink.Destination) {
	if other, ok := via.(*netlink.Via); ok {
		gateway = other.Addr
	}
	h.reserved[addressOf(gateway)] = "a gateway in the node's routing table"
}

func addressOf(ip net.IP) netip.Addr {
	address, _ := netip.AddrFromSlice(ip)
	return address.Unmap()
}

func prefixOf(network *net.IPNet) netip.Prefix {
	if network == nil {
		return netip.Prefix{}
	}
	bits, _ := network.Mask.Size()
	return netip.PrefixFrom(addressOf(network.IP), bits)
}
