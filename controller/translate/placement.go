package translate

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/dataplane/config"
)

// placement is where the controller has put a Gateway. Files need none.
type placement struct {
	generation int64
	ips        []netip.Addr
	ports      map[port]api.PlacedPort
}

func (t *Translator) storePlacement(object *api.Placement, present bool) {
	gateway := object.Spec.Gateway.Key()
	if object.Name != api.LocalName(gateway) {
		return // so that no two can speak for one Gateway
	}
	p := &placement{generation: object.Generation, ports: map[port]api.PlacedPort{}}
	for _, text := range object.Spec.Addresses {
		if ip, err := netip.ParseAddr(text); err == nil && isUnicast(ip) && t.options.Plan.Allows(ip) {
			p.ips = appendNew(p.ips, ip)
		}
	}
	for _, placed := range object.Spec.Ports {
		p.ports[portOf(placed.Port)] = placed
	}
	t.inputs.placements.Put(gateway, p, present)
}

// place decides which of the host's addresses the Gateway is served on.
func (g *gateway) place(res *resolver) {
	g.mode = res.options.Plan.Mode
	if g.mode == address.Files {
		g.ips = g.wanted
		return
	}
	g.placement, _ = res.inputs.placements.Get(res.reader, g.name)
	g.ips = []netip.Addr{{}}
	if g.mode == address.Pool {
		g.ips = orZero(g.placement).ips
	}
}

// addressesOf gives the places on a host that one of the Gateway's ports needs.
func (g *gateway) addressesOf(p port) []config.Address {
	number := p.number
	if g.mode == address.Service {
		var placed bool
		if number, placed = portNumber(orZero(g.placement).ports[p].TargetPort); !placed {
			return nil
		}
	}
	return mapped(g.ips, func(ip netip.Addr) config.Address { return config.Address{IP: ip, Port: number, UDP: p.udp} })
}

// addressesOn gives those that a node may take. In Node mode it takes none until the
// controller, which alone sees pods, has looked for hostPorts.
func (g *gateway) addressesOn(node string, p port) []config.Address {
	if _, placed := orZero(g.placement).ports[p]; g.mode == address.Node && (!placed || g.hasHostPort(node, p)) {
		return nil
	}
	return g.addressesOf(p)
}

func (g *gateway) hasHostPort(node string, p port) bool {
	return slices.Contains(orZero(g.placement).ports[p].ExceptNodes, node)
}

// maxPorts keeps one Gateway from filling every node's report, or the target ports.
const maxPorts = 128

// rationPorts refuses the listeners whose ports a cluster keeps from the Gateway.
func rationPorts(plan address.Plan, owners []*owner) {
	const unavailable = gatewayv1.ListenerReasonPortUnavailable
	granted := set[port]{}
	for _, l := range listenersOf(owners) {
		switch {
		case plan.Mode == address.Files || !l.holds:
		case plan.Mode == address.Node && !plan.NodePorts.Contains(l.port.number):
			l.rejected.add(problemf(unavailable,
				"%d is not among those that this installation of Sluice may take on nodes (%s)", l.port.number, plan.NodePorts), "port")
		case len(granted) == maxPorts && !granted.has(l.port):
			l.rejected.add(problemf(unavailable, "a Gateway and its ListenerSets may have %d different ones", maxPorts), "port")
		default:
			granted.add(l.port)
		}
	}
}

func portOf(p api.Port) port { return port{uint16(p.Number), p.Protocol == corev1.ProtocolUDP} }

func (p port) inAPI() api.Port {
	if p.udp {
		return api.Port{Number: int32(p.number), Protocol: corev1.ProtocolUDP}
	}
	return api.Port{Number: int32(p.number), Protocol: corev1.ProtocolTCP}
}
