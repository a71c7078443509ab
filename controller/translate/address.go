package translate

import (
	"maps"
	"net/netip"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

// readAddresses never falls back to every address for a Gateway that names
// some, as that could expose what was meant to be private.
func (g *gateway) readAddresses(addresses []gatewayv1.GatewaySpecAddress) {
	if len(addresses) == 0 {
		g.ips = []netip.Addr{{}}
	}
	for i, address := range addresses {
		if kind := ptr.Deref(address.Type, gatewayv1.IPAddressType); kind != gatewayv1.IPAddressType {
			g.rejected.add(problemf(gatewayv1.GatewayReasonUnsupportedAddress,
				"type %q is not supported, only IPAddress", kind), "addresses[%d]", i)
		} else if ip, ok := listenIP(address.Value); ok {
			g.ips = appendNew(g.ips, ip)
		} else {
			g.unusable.add(problemf(gatewayv1.GatewayReasonAddressNotUsable,
				"%q is not a unicast IP address", address.Value), "addresses[%d]", i)
		}
	}
}

// listenIP gives the zero Addr for every address, which is also our choice
// when an empty value leaves the choice to us.
func listenIP(value string) (ip netip.Addr, ok bool) {
	ip, err := netip.ParseAddr(value)
	if ip = ip.Unmap(); value == "" || ip.IsUnspecified() {
		return netip.Addr{}, true
	}
	return ip, err == nil && isUnicast(ip)
}

func isUnicast(ip netip.Addr) bool {
	return ip.Zone() == "" && (ip.IsGlobalUnicast() || ip.IsLoopback() || ip.IsLinkLocalUnicast())
}

// parent is a Gateway as routes see it, once ports have been shared out.
type parent struct {
	*gateway
	lostPorts map[uint16]problems
}

// sharePorts gives each address to the senior Gateway that can use it.
func sharePorts(gateways map[objectName]*gateway) []parent {
	owners := map[config.Address]*gateway{}
	parents := make([]parent, 0, len(gateways))
	bySeniority := func(a, b *gateway) int { return a.compare(b.seniority) }
	for _, g := range slices.SortedFunc(maps.Values(gateways), bySeniority) {
		p := parent{gateway: g}
		for _, l := range g.listeners {
			if p.serves(l) {
				p.claim(l.port, owners)
			}
		}
		parents = append(parents, p)
	}
	return parents
}

// claim takes a port on all of the Gateway's addresses or on none, since a
// listener must answer on each of them.
func (p *parent) claim(port uint16, owners map[config.Address]*gateway) {
	for _, ip := range p.ips {
		address := config.Address{IP: ip, Port: port}
		if owner := owners[address]; owner != nil && owner != p.gateway {
			p.lose(port, problemf(gatewayv1.ListenerReasonPortUnavailable, "%s is taken by Gateway %s", address, owner.name))
			return
		}
	}
	for _, ip := range p.ips {
		owners[config.Address{IP: ip, Port: port}] = p.gateway
	}
}

func (p *parent) lose(port uint16, why problems) {
	if p.lostPorts == nil {
		p.lostPorts = map[uint16]problems{}
	}
	p.lostPorts[port] = why
}

// refusal says why a listener is not accepted, if it is not.
func (p parent) refusal(l *listener) problems {
	return slices.Concat(l.rejected, l.conflicts, p.lostPorts[l.port])
}

// serves reports whether a listener's routes get traffic.
func (p parent) serves(l *listener) bool {
	return len(p.rejected) == 0 && len(p.ips) > 0 && len(p.refusal(l)) == 0
}
