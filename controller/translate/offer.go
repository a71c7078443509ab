package translate

import (
	"errors"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/dataplane/config"
)

// Offer is a Gateway as this node has put it in the snapshot. It never changes.
type Offer struct {
	// PoolAddresses must be made local. They stay while the Gateway cannot be served.
	PoolAddresses []netip.Addr

	report api.ServedGateway // without what depends on the host
	ports  []offeredPort
}

type offeredPort struct {
	api.Port
	addresses []config.Address
	hostPort  bool
}

var errHostPort = errors.New("a pod has this port as a hostPort")

// OfferOf gives nil for a Gateway that is gone, not ours or not yet placed. An Offer
// is outdated only when Apply returns its Gateway.
func (t *Translator) OfferOf(name types.NamespacedName) *Offer {
	s := t.sites[name]
	if s == nil || s.placement == nil {
		return nil
	}
	node := t.options.NodeName
	offer := &Offer{
		PoolAddresses: only(s.ips, netip.Addr.IsValid),
		report: api.ServedGateway{
			Gateway: api.GatewayRef(name), UID: s.uid, Generation: s.generation, PlacementGeneration: s.placement.generation,
			Uncertified: s.uncertifiedListeners(), EdgePolicies: true,
		},
	}
	for _, p := range s.openPorts() {
		offer.ports = append(offer.ports, offeredPort{p.inAPI(), s.addressesOn(node, p), s.hasHostPort(node, p)})
	}
	return offer
}

func (s *site) uncertifiedListeners() (names []string) {
	for _, l := range s.own().listeners {
		if len(l.uncertified) > 0 {
			names = append(names, l.name)
		}
	}
	return names
}

// HostState is what a node's host and engine could not take.
type HostState struct {
	Refused map[netip.Addr]error
	// Elsewhere has the on-link addresses that the node is not the holder of.
	Elsewhere   map[netip.Addr]bool
	Unavailable map[config.Address]error
}

// Outcome says how the Offer fared.
func (o *Offer) Outcome(host HostState) api.ServedGateway {
	report := o.report
	for _, ip := range o.PoolAddresses {
		if err := host.Refused[ip]; err != nil {
			report.RefusedAddresses = append(report.RefusedAddresses, api.RefusedAddress{Address: ip.String(), Cause: err.Error()})
		} else if host.Elsewhere[ip] {
			report.Elsewhere = append(report.Elsewhere, ip.String())
		}
	}
	for _, p := range o.ports {
		if err := p.failure(host.Unavailable); err != nil {
			report.RefusedPorts = append(report.RefusedPorts, api.RefusedPort{Port: p.Port, Cause: err.Error()})
		} else if slices.ContainsFunc(p.addresses, func(a config.Address) bool { return host.Refused[a.IP] == nil }) {
			report.Ports = append(report.Ports, p.Port)
		}
	}
	return report
}

func (p offeredPort) failure(unavailable map[config.Address]error) error {
	if p.hostPort {
		return errHostPort
	}
	for _, address := range p.addresses {
		if err := unavailable[address]; err != nil {
			return err
		}
	}
	return nil
}
