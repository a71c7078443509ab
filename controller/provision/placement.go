package provision

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/provision/internal/keep"
)

var placementKind = keep.Kind[*api.Placement]{
	Name: "Placement", Writers: 4, Awaited: true,
	New: func() *api.Placement { return &api.Placement{} },
	Merge: func(into, want *api.Placement) {
		mergeMeta(&into.ObjectMeta, &want.ObjectMeta)
		into.Spec = want.Spec
	},
}

func (p *Provisioner) settlePlacements() {
	news := p.placementKeeper.News()
	p.dueObservation.Insert(news...)
	p.placer.unconfirmed.Insert(news...)
	for _, gateway := range p.placer.settle(func(gateway name) bool { return p.placementKeeper.Unsure(p.placementName(gateway)) }) {
		if g := p.gateways[gateway]; g != nil && g.grant != nil {
			p.placementKeeper.Keep(gateway, p.placementFor(g))
		} else {
			p.placementKeeper.Keep(gateway)
		}
		p.dueService.Insert(gateway)
	}
	p.placementKeeper.Flush()
}

func (p *Provisioner) placementName(gateway name) name {
	return name{Namespace: p.options.Namespace, Name: api.LocalName(gateway)}
}

func (p *Provisioner) placementFor(g *gateway) *api.Placement {
	key := p.placementName(g.name)
	placement := &api.Placement{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{api.ManagedByLabel: api.Manager}},
		Spec:       api.PlacementSpec{Gateway: api.GatewayRef(g.name), Ports: g.grant.ports},
	}
	for _, ip := range g.grant.addresses {
		placement.Spec.Addresses = append(placement.Spec.Addresses, ip.String())
	}
	return placement
}
