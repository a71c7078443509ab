package provision

import (
	"maps"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate"
)

// grant is what a Gateway's Placement is to say, and why that is less than it asked for.
type grant struct {
	addresses            []netip.Addr
	ports                []api.PlacedPort
	unusable, unassigned string
}

func (g *grant) lots() (lots []lot) {
	if g == nil {
		return nil
	}
	for _, ip := range g.addresses {
		lots = append(lots, lot{ip: ip})
	}
	for _, port := range g.ports {
		if port.TargetPort != 0 {
			lots = append(lots, lot{port: port.TargetPort})
		}
	}
	return lots
}

// placer decides the grants. It does no I/O.
type placer struct {
	plan     address.Plan
	pools    []*pool
	gateways map[name]*gateway // the Provisioner's
	ledger   ledger
	recorded map[name]*grant // in the Placements that have been seen

	asked     relation[name, netip.Addr]
	nodeIPs   relation[string, netip.Addr]
	opened    relation[name, api.Port]
	hostPorts *hostPorts

	due, unconfirmed sets.Set[name]
	// starved are the Gateways that found nothing free.
	starved sets.Set[name]
	// exhausted names the families, and the target ports, that a search of this round
	// found full, so that a queue of starved Gateways costs one search.
	exhausted sets.Set[string]
}

func newPlacer(plan address.Plan, gateways map[name]*gateway) *placer {
	return &placer{
		plan: plan, pools: poolsOf(plan), gateways: gateways, ledger: newLedger(), recorded: map[name]*grant{},
		asked: newRelation[name, netip.Addr](), nodeIPs: newRelation[string, netip.Addr](),
		opened: newRelation[name, api.Port](), hostPorts: newHostPorts(),
		due: sets.New[name](), unconfirmed: sets.New[name](), starved: sets.New[name](),
	}
}

func (p *placer) demand(gateway name, demand *translate.Demand) {
	p.due.Insert(gateway)
	p.opened.set(gateway, demand.Ports...)
	if p.asked.set(gateway, demand.Addresses...) != nil {
		p.retryStarved()
	}
}

func (p *placer) seePlacement(placement *api.Placement, deleted bool) {
	gateway := placement.Spec.Gateway.Key()
	if placement.Name != api.LocalName(gateway) {
		return // nodes ignore it too
	}
	put(p.recorded, gateway, &grant{addresses: parseIPs(placement.Spec.Addresses), ports: placement.Spec.Ports}, !deleted)
	p.unconfirmed.Insert(gateway)
}

func (p *placer) seeNode(node *corev1.Node, deleted bool) {
	var ips []netip.Addr
	if !deleted && p.plan.Mode == address.Pool {
		ips = parseIPs(addressesOfType(node, corev1.NodeInternalIP, corev1.NodeExternalIP))
	}
	for _, ip := range p.nodeIPs.set(node.Name, ips...) {
		if p.plan.Allows(ip) {
			maps.Copy(p.due, p.ledger.grants.subjects[lot{ip: ip}])
			p.offer(lot{ip: ip})
		}
	}
}

func (p *placer) seePod(pod *corev1.Pod, gone bool) {
	for _, port := range p.hostPorts.see(pod, gone) {
		maps.Copy(p.due, p.opened.subjects[port])
	}
}

// offer gives those who may be waiting for a lot another try.
func (p *placer) offer(freed lot) {
	maps.Copy(p.due, p.asked.subjects[freed.ip])
	if !p.ledger.claims.has(freed) {
		p.retryStarved()
	}
}

func (p *placer) retryStarved() { maps.Copy(p.due, take(&p.starved)) }

// settle gives the Gateways whose grants it has looked at. All lots are freed before
// any is taken, so that each goes to the oldest Gateway that wants it.
func (p *placer) settle(unsure func(name) bool) []name {
	for gateway := range take(&p.unconfirmed) {
		if recorded := p.recorded[gateway].lots(); unsure(gateway) {
			p.ledger.claim(gateway, recorded)
		} else {
			for _, changed := range p.ledger.confirm(gateway, recorded) {
				p.offer(changed)
			}
		}
	}
	p.exhausted = sets.New[string]()
	due := bySeniority(take(&p.due), p.gateways)
	for _, gateway := range due {
		p.place(gateway)
	}
	return due
}

func (p *placer) place(gatewayName name) {
	var granted *grant
	if g := p.gateways[gatewayName]; g != nil {
		granted = p.grantFor(g)
		g.grant = granted
	}
	p.ledger.grant(gatewayName, granted.lots())
	put(p.starved, gatewayName, sets.Empty{}, granted != nil && granted.unassigned != "")
}

func (p *placer) grantFor(g *gateway) *grant {
	had := g.grant
	if had == nil {
		had = p.recorded[g.name]
	}
	if had == nil && !g.servable() {
		return nil
	}
	if had == nil {
		had = &grant{}
	}
	switch p.plan.Mode {
	case address.Pool:
		return p.grantAddresses(g, had.addresses)
	case address.Node:
		return p.grantNodePorts(g)
	}
	return p.grantTargetPorts(g, had.ports)
}

// parseIPs leaves out what is no address.
func parseIPs(texts []string) (ips []netip.Addr) {
	for _, text := range texts {
		if ip, err := netip.ParseAddr(text); err == nil {
			ips = append(ips, ip.Unmap())
		}
	}
	return ips
}
