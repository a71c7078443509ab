package proxy

import (
	"net/netip"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/filter"
)

// identify settles whom the request is from.
func (x *exchange) identify() {
	x.caller = filter.Identify(x.request, x.client, x.dialledPort(), x.vouchers())
}

// vouchers returns the trusted proxies if the request was written by one, or else nil.
// A balancer that speaks the PROXY protocol does not write requests, but the address
// that it names may be another proxy's.
func (x *exchange) vouchers() *netipx.IPSet {
	if x.port == nil || x.port.Policy == nil {
		return nil
	}
	policy, author, named := x.port.Policy, x.client.Remote.Addr(), x.client.Named
	if named != policy.ProxyProtocol || !trusts(policy, author) || named && !filter.IsProxy(policy.TrustedProxies, author) {
		return nil
	}
	return policy.TrustedProxies
}

func trusts(policy *config.PortPolicy, peer netip.Addr) bool {
	return policy.TrustedProxies != nil && policy.TrustedProxies.Contains(peer)
}

// dialledPort is the listener's port as its peers know it.
func (x *exchange) dialledPort() uint16 {
	if x.port != nil && x.port.Number != 0 {
		return x.port.Number
	}
	return x.client.Local.Port()
}

func (x *exchange) location(redirect *config.Redirect) string {
	return filter.Location(x.request, redirect, &x.caller)
}
