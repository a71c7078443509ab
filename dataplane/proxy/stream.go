package proxy

import (
	"net/netip"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
	"sluice.dev/sluice/matcher"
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
	x.services = routing.services
	x.listener, _ = x.port.Listeners.Lookup(client.ServerName)
	x.limits = x.policies().limits()
	if failure := x.streamRefusal(); failure != nil {
		p.RecordRejection(x.port, rejections[failure])
		x.fail(*failure)
		return
	}
	x.routeToBackend()
}

// rejections names the ways in which a guard turns away a connection or a flow.
var rejections = map[*message.Failure]string{
	&invalidPolicy: "invalid_policy", &addressRefused: "address_denied", &rateExceeded: "rate_limited", &ambiguousHost: "tls_ambiguous_server_name",
}

func (x *exchange) streamRefusal() *message.Failure {
	name := x.client.ServerName // which has lost one trailing dot already
	if x.port.Guarded && name != "" && (!matcher.IsPlainHost(name) || strings.HasSuffix(name, ".")) && x.mayMeanProtected(name) {
		return &ambiguousHost
	}
	return x.proxy.admit(x.policies(), x.client.Remote.Addr())
}

// admit checks a new connection or flow, and counts it against the rate limits.
func (p *Proxy) admit(both policies, client netip.Addr) *message.Failure {
	if both.none() {
		return nil
	}
	failure := both.refusalOfBytes(client)
	if failure == nil && p.throttle(both, client, &streamHead) > 0 {
		return &rateExceeded
	}
	return failure
}

// refusalOfBytes is refusal where there is no request to authenticate.
func (both policies) refusalOfBytes(client netip.Addr) *message.Failure {
	if both.authenticate() {
		return &invalidPolicy
	}
	return both.refusal(client)
}

// Destination is where the datagrams of one UDP flow go.
type Destination struct {
	*upstream.Endpoint
	key     config.ServiceKey
	service *upstream.Service
}

// Release ends the flow.
func (d Destination) Release() { d.service.Release(upstream.Flow, d.Endpoint) }

// flowRule returns a UDP port's rule, or nil.
func flowRule(port *config.Port) (*config.Rule, policies) {
	if port == nil {
		return nil, policies{}
	}
	listener, _ := port.Listeners.Lookup("")
	rule := StreamRule(listener, "")
	return rule, policiesOf(listener, rule)
}

// RouteFlow picks the destination of a client's new UDP flow to a local address.
func (p *Proxy) RouteFlow(local netip.AddrPort, client netip.Addr) (Destination, bool) {
	routing := p.routing.Load()
	port := routing.udp.lookup(local)
	rule, both := flowRule(port)
	if rule == nil {
		if port != nil {
			p.RecordRejection(port, "no_route")
		}
		return Destination{}, false
	}
	if failure := p.admit(both, client); failure != nil {
		p.RecordRejection(port, rejections[failure])
		return Destination{}, false
	}
	return p.pickDestination(rule, routing.services)
}

func (p *Proxy) pickDestination(rule *config.Rule, services upstream.Services) (Destination, bool) {
	backend := p.pickBackend(rule.Backends)
	if backend == nil {
		return Destination{}, false
	}
	service := services.Get(backend.Service)
	if service == nil || service.Size() == 0 {
		return Destination{}, false
	}
	return Destination{service.Acquire(upstream.Flow, p.loop.Now(), nil), backend.Service, service}, true
}

// StillRoutes reports whether a flow's destination is one that its client could get today.
func (p *Proxy) StillRoutes(local netip.AddrPort, client netip.Addr, d Destination) bool {
	routing := p.routing.Load()
	rule, both := flowRule(routing.udp.lookup(local))
	return rule != nil && (both.none() || both.refusalOfBytes(client) == nil) && routing.services.Get(d.key).Has(d.Endpoint) &&
		slices.ContainsFunc(rule.Backends, func(b config.Backend) bool { return b.Service == d.key && b.Weight > 0 })
}
