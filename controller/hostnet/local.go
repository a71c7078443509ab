package hostnet

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/controller/hostnet/election"
)

// These mark what is ours, to later releases too.
const (
	routeProtocol = 83 // unassigned in linux/rtnetlink.h
	ipv4Label     = "sluice"
	ipv6Flags     = unix.IFA_F_NODAD | unix.IFA_F_NOPREFIXROUTE | unix.IFA_F_DEPRECATED

	// lifetime lets the kernel drop a dead process's address as its Lease lapses.
	lifetime = election.LeaseDuration
)

const loopbackIndex = 1 // in every network namespace

// local is an entry of ours that makes the kernel accept packets for an address.
type local interface {
	add() error
	refresh() error
	remove() error
}

// setLocal leaves the address with the given entry and no other, or with none if nil.
func (h *host) setLocal(address netip.Addr, want local) error {
	present := false
	for _, entry := range h.ours[address] {
		if entry == want && !h.listedFirst[address] {
			present = true
		} else if err := entry.remove(); err != nil && !isGone(err) {
			return fmt.Errorf("remove %s: %w", address, err)
		}
	}
	if want == nil {
		delete(h.ours, address)
		return nil
	}
	apply := want.add
	if present {
		apply = want.refresh
	}
	if err := apply(); err != nil {
		return fmt.Errorf("make %s local: %w", address, err)
	}
	h.ours[address] = []local{want}
	return nil
}

func isGone(err error) bool {
	return slices.ContainsFunc([]error{unix.ESRCH, unix.EADDRNOTAVAIL, unix.ENODEV}, func(gone error) bool { return errors.Is(err, gone) })
}

// localRoute serves a routed address. No interface has the address, so nothing
// that looks for the node's own, or for a source address, can come upon it.
type localRoute struct{ address netip.Addr }

func (r localRoute) route() *netlink.Route {
	return &netlink.Route{
		Dst: netlink.NewIPNet(r.address.AsSlice()), LinkIndex: loopbackIndex, Protocol: routeProtocol,
		Table: unix.RT_TABLE_LOCAL, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST,
	}
}

func (r localRoute) add() error     { return netlink.RouteAdd(r.route()) }
func (r localRoute) refresh() error { return nil }
func (r localRoute) remove() error  { return netlink.RouteDel(r.route()) }

// linkAddress serves an on-link address, for which the kernel must answer ARP or
// NDP. It has no subnet, and is deprecated, so it is not chosen as a source. A
// narrower scope would backfire, as the kernel lists such addresses first.
type linkAddress struct {
	address netip.Addr
	index   int
}

func (l linkAddress) addr() *netlink.Addr {
	addr := &netlink.Addr{IPNet: netlink.NewIPNet(l.address.AsSlice()), LinkIndex: l.index, ValidLft: int(lifetime / time.Second)}
	if l.address.Is4() {
		addr.Label = ipv4Label
	} else {
		addr.Flags = ipv6Flags
	}
	return addr
}

func (l linkAddress) add() error     { return netlink.AddrAdd(nil, l.addr()) }
func (l linkAddress) refresh() error { return netlink.AddrReplace(nil, l.addr()) }
func (l linkAddress) remove() error  { return netlink.AddrDel(nil, l.addr()) }

// isLinkAddress knows ours by its shape where there are no labels. Another's
// address of that shape would be within seconds of expiring.
func isLinkAddress(addr netlink.Addr, subnet netip.Prefix) bool {
	if subnet.Addr().Is4() {
		return subnet.IsSingleIP() && addr.Label == ipv4Label
	}
	expiresSoon := addr.Flags&unix.IFA_F_PERMANENT == 0 && time.Duration(uint32(addr.ValidLft))*time.Second <= lifetime
	return subnet.IsSingleIP() && addr.Flags&ipv6Flags == ipv6Flags && expiresSoon
}
