package proxy

import (
	"net/netip"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

// streamHead stands in for the head that a raw connection lacks. Nothing writes to it.
var streamHead = message.Head{Length: message.UnknownLength}

// Tunnel sends a connection of a TCP or TLS route to one of its rule's backends.
// terminated says that we have taken TLS off it.
func (p *Proxy) Tunnel(downstream *link.Raw, client *message.Client, routing *Routing, rule *config.Rule, terminated bool) {
	x := p.newExchange(downstream, client)
	downstream.Peer = (*requestSide)(x)
	x.port, x.rule, x.request, x.began = routing.Port(client.Local), rule, &streamHead, p.loop.Now()
	x.terminated, x.uncounted = terminated, true
	x.routeToBackend(routing.services)
}

// Destination is where the datagrams of one UDP flow go.
type Destination struct {
	*upstream.Endpoint
	key     config.ServiceKey
	service *upstream.Service
}

// Release ends the flow.
func (d Destination) Release() { d.service.Release(upstream.Flow, d.Endpoint) }

// RouteFlow picks the destination of a new UDP flow to a local address.
func (p *Proxy) RouteFlow(local netip.AddrPort) (Destination, bool) {
	routing := p.routing.Load()
	backend := p.pickBackend(routing.datagramBackends(local))
	if backend == nil {
		return Destination{}, false
	}
	service := routing.services[backend.Service]
	if service == nil || service.Size() == 0 {
		return Destination{}, false
	}
	return Destination{service.Acquire(upstream.Flow, p.loop.Now(), nil), backend.Service, service}, true
}

// StillRoutes reports whether a flow's destination is one that it could get today.
func (p *Proxy) StillRoutes(local netip.AddrPort, d Destination) bool {
	routing := p.routing.Load()
	return routing.services[d.key].Has(d.Endpoint) && slices.ContainsFunc(routing.datagramBackends(local),
		func(b config.Backend) bool { return b.Service == d.key && b.Weight > 0 })
}
