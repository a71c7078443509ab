package translate

import (
	"net/netip"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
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
