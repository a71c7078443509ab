package translate

import (
	"net/netip"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
)

// readAddresses never leaves the choice to us for a Gateway that names
// addresses, as that could expose what was meant to be private.
func (g *gateway) readAddresses(plan address.Plan, addresses []gatewayv1.GatewaySpecAddress) {
	if len(addresses) == 0 {
		g.wanted = []netip.Addr{{}}
	}
	for i, a := range addresses {
		if kind := ptr.Deref(a.Type, gatewayv1.IPAddressType); kind != gatewayv1.IPAddressType {
			g.rejected.add(problemf(gatewayv1.GatewayReasonUnsupportedAddress,
				"type %q is not supported, only IPAddress", kind), "addresses[%d]", i)
		} else {
			g.unusable.add(g.want(plan, a.Value), "addresses[%d]", i)
		}
	}
}

func (g *gateway) want(plan address.Plan, value string) problems {
	const unusable = gatewayv1.GatewayReasonAddressNotUsable
	ip, ok := listenIP(value)
	switch {
	case !ok:
		return problemf(unusable, "%q is not a unicast IP address", value)
	case slices.Contains(g.wanted, ip):
		return nil
	case ip.IsValid() && !plan.Allows(ip):
		return problemf(unusable, "%s is not in a pool that this installation of Sluice may use", ip)
	case ip.IsValid() && plan.Mode == address.Service && slices.ContainsFunc(g.wanted, netip.Addr.IsValid):
		return problemf(unusable, "%s is a second address, and a Service can ask for only one", ip)
	}
	g.wanted = append(g.wanted, ip)
	return nil
}

// listenIP gives the zero Addr for a value that leaves the choice to us.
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
