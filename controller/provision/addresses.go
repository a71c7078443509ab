package provision

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
)

// grantAddresses moves nothing that it need not. A Gateway that cannot be served keeps
// what it had, so that mending a bad edit finds DNS still right.
func (p *placer) grantAddresses(g *gateway, had []netip.Addr) *grant {
	had = slices.DeleteFunc(slices.Clone(had), func(ip netip.Addr) bool {
		return !p.plan.Allows(ip) || p.nodeIPs.has(ip) || !p.ledger.mayKeep(g.name, lot{ip: ip})
	})
	if !g.servable() {
		return &grant{addresses: had}
	}
	granted := &grant{}
	for _, ip := range g.Addresses {
		if why := p.refusal(g, ip); why == "" || slices.Contains(had, ip) {
			granted.addresses = append(granted.addresses, ip)
		} else {
			granted.unusable = cmp.Or(granted.unusable, why)
		}
	}
	if g.AnyAddress {
		p.chooseAddresses(g, had, granted)
	}
	return granted
}

func (p *placer) refusal(g *gateway, ip netip.Addr) string {
	switch {
	case p.nodeIPs.has(ip):
		return fmt.Sprintf("%s is a node's own address", ip)
	case !p.ledger.mayTake(g.name, lot{ip: ip}):
		return fmt.Sprintf("%s belongs to another Gateway", ip)
	}
	return ""
}

func (p *placer) chooseAddresses(g *gateway, had []netip.Addr, granted *grant) {
	if len(p.pools) == 0 {
		granted.unassigned = "this installation of Sluice hands out no addresses: ask for one in spec.addresses"
	}
	for _, from := range p.pools {
		if ip, found := p.choose(g, had, from); found {
			granted.addresses = append(granted.addresses, ip)
		} else {
			granted.unassigned = fmt.Sprintf("the pool has no free %s address", from.family)
		}
	}
}

func (p *placer) choose(g *gateway, had []netip.Addr, from *pool) (netip.Addr, bool) {
	for _, ip := range had {
		if from.offers(ip) && !slices.Contains(g.Addresses, ip) {
			return ip, true
		}
	}
	if !p.exhausted.Has(from.family) {
		for ip := range from.all(digest(g.name.String())) {
			if !p.asked.has(ip) && !p.nodeIPs.has(ip) && p.ledger.mayTake(g.name, lot{ip: ip}) {
				return ip, true
			}
		}
	}
	p.exhausted.Insert(from.family)
	return netip.Addr{}, false
}
