package translate

import (
	"cmp"
	"crypto/tls"
	"maps"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// gatewayPorts is a Gateway's part of the snapshot, beside what it was made of.
type gatewayPorts struct {
	plans              map[port]portPlan
	backendCertificate *tls.Certificate
	ports              []*config.Port
}

type portPlan struct {
	addresses []config.Address
	protocol  config.Protocol
	listeners map[string]*config.Listener // by hostname
	policy    *config.PortPolicy
	guarded   bool
}

func (t *Translator) updatePorts() (ports []*config.Port, changed bool) {
	for name := range t.batch.stalePorts {
		changed = t.updateGatewayPorts(name) || changed
	}
	if !changed {
		return t.snapshot.Ports, false
	}
	for _, built := range t.ports {
		ports = append(ports, built.ports...)
	}
	slices.SortFunc(ports, func(a, b *config.Port) int {
		return cmp.Or(cmp.Compare(a.Address.Port, b.Address.Port), a.Address.IP.Compare(b.Address.IP), cmp.Compare(a.Protocol, b.Protocol))
	})
	return ports, true
}

func (t *Translator) updateGatewayPorts(name objectName) (changed bool) {
	previous, had := t.ports[name]
	s := t.sites[name]
	if s == nil || !s.accepted || !s.addressed {
		delete(t.ports, name)
		return had
	}
	built := gatewayPorts{plans: t.planPorts(s, previous.plans), backendCertificate: s.backendCertificate}
	if built.same(previous) {
		return false
	}
	built.build(name)
	t.ports[name] = built
	return true
}

func (g *gatewayPorts) build(gateway objectName) {
	for p, plan := range g.plans {
		listeners := matcher.NewHosts(plan.listeners)
		for _, address := range plan.addresses {
			g.ports = append(g.ports, &config.Port{
				Address: address, Number: p.number, Gateway: gateway.String(),
				Protocol: plan.protocol, Listeners: listeners, BackendCertificate: g.backendCertificate,
				Policy: plan.policy, Guarded: plan.guarded,
			})
		}
	}
}

func (g *gatewayPorts) same(other gatewayPorts) bool {
	samePlan := func(a, b portPlan) bool {
		return a.protocol == b.protocol && a.policy == b.policy && a.guarded == b.guarded && slices.Equal(a.addresses, b.addresses) &&
			maps.EqualFunc(a.listeners, b.listeners, func(a, b *config.Listener) bool { return *a == *b })
	}
	return g.backendCertificate == other.backendCertificate && maps.EqualFunc(g.plans, other.plans, samePlan)
}

// planPorts puts listeners that are not served on the open ports too, or their
// hosts would fall to a broader listener that may trust other namespaces or clients.
func (t *Translator) planPorts(s *site, previous map[port]portPlan) map[port]portPlan {
	plans, policies := map[port]portPlan{}, t.policiesOf(s.owners[0])
	for _, l := range listenersOf(s.owners) {
		if _, planned := plans[l.port]; !planned && s.opens(l) {
			plans[l.port] = portPlan{
				addresses: s.addressesOn(t.options.NodeName, l.port), protocol: l.wire(), listeners: map[string]*config.Listener{},
				policy: reuse(previous[l.port].policy, portPolicy(policies, s.owners[0].listeners, l.port)),
			}
		}
	}
	for _, o := range s.owners {
		own := t.policiesOf(o)
		for _, l := range o.listeners {
			if plan, open := plans[l.port]; open && l.holds {
				id := listenerID{o.id, l.name}
				configured := t.configureListener(id, l, s.serves(l))
				configured.Policy = reuse(orZero(previous[l.port].listeners[l.hostname]).Policy, listenerPolicy(policies, own, l))
				plan.guarded = plan.guarded || restricts(configured.Policy) || t.tables.of(id).guarded > 0
				plan.listeners[l.hostname], plans[l.port] = configured, plan
			}
		}
	}
	return plans
}

var refuseHandshakes = &config.ServerTLS{}

func (t *Translator) configureListener(id listenerID, l *listener, served bool) *config.Listener {
	configured := &config.Listener{Name: l.name, TLS: l.tls}
	if id.parent.Kind == kindListenerSet {
		configured.Name = id.parent.name().String() + "/" + l.name
	}
	if l.terminates && !served {
		configured.TLS = refuseHandshakes
	}
	if tables := t.tables.of(id); l.carriesHTTP() {
		configured.Routes = tables.router
	} else {
		configured.Streams = tables.streamHosts
	}
	return configured
}
