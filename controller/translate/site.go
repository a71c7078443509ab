package translate

import (
	"maps"
	"reflect"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

// site is a Gateway once ports have been shared out.
type site struct {
	*gateway
	footing
	attachedSets int32
}

// footing is what a Gateway's state means for all the listeners on it.
type footing struct {
	gatewayName         objectName
	accepted, addressed bool
	lostPorts           map[port]problems
	verdict             *verdict // only on the copy that a cluster's status is made from
}

// member is an owner of listeners on its Gateway's footing.
type member struct {
	*owner
	footing
}

// refusal says why a listener is not accepted, if it is not.
func (f footing) refusal(l *listener) problems {
	return slices.Concat(l.conflicts, l.rejected, f.lostPorts[l.port])
}

// faults says why a listener would get no traffic even on a sound Gateway.
func (f footing) faults(l *listener) problems { return slices.Concat(f.refusal(l), l.uncertified) }

// opens reports whether a listener has its port opened. One that lacks a
// certificate does, so that no other Gateway takes the port meanwhile.
func (f footing) opens(l *listener) bool { return f.accepted && f.addressed && len(f.refusal(l)) == 0 }

// serves reports whether a listener's routes get traffic.
func (f footing) serves(l *listener) bool { return f.opens(l) && len(l.uncertified) == 0 }

// sharePorts gives each address to the senior Gateway that can use it. All
// Gateways' own listeners go first, so that a ListenerSet cannot displace one.
func sharePorts(gateways map[objectName]*gateway) map[objectName]*site {
	taken := map[config.Address]*gateway{}
	sites := map[objectName]*site{}
	bySeniority := slices.SortedFunc(maps.Values(gateways), func(a, b *gateway) int { return a.Compare(b.seniority) })
	for _, g := range bySeniority {
		s := &site{gateway: g, footing: footing{gatewayName: g.name, accepted: len(g.rejected) == 0, addressed: len(g.wanted) > 0}}
		s.claimPorts(g.owners[:1], taken)
		s.accepted = s.accepted && slices.ContainsFunc(g.owners[0].listeners, func(l *listener) bool { return len(s.refusal(l)) == 0 })
		sites[g.name] = s
	}
	for _, g := range bySeniority {
		sites[g.name].claimPorts(g.owners[1:], taken)
	}
	return sites
}

func (s *site) claimPorts(owners []*owner, taken map[config.Address]*gateway) {
	for _, l := range listenersOf(owners) {
		if s.opens(l) {
			s.claim(l.port, taken)
		}
	}
}

// claim takes a port on all of the Gateway's addresses or on none, since a
// listener must answer on each of them.
func (s *site) claim(p port, taken map[config.Address]*gateway) {
	addresses := s.addressesOf(p)
	for _, address := range addresses {
		if holder := taken[address]; holder != nil && holder != s.gateway {
			s.lose(p, problemf(gatewayv1.ListenerReasonPortUnavailable, "%s is taken by Gateway %s", address, holder.name))
			return
		}
	}
	for _, address := range addresses {
		taken[address] = s.gateway
	}
}

func (s *site) lose(p port, why problems) {
	if s.lostPorts == nil {
		s.lostPorts = map[port]problems{}
	}
	s.lostPorts[p] = why
}

// publishSites passes on what changed. It withdraws before it publishes, as a
// ListenerSet may have moved from one Gateway to another.
func (t *Translator) publishSites(sites map[objectName]*site) {
	previous := t.sites
	t.sites = sites
	for name, before := range previous {
		if now := sites[name]; now != nil && now.gateway == before.gateway && reflect.DeepEqual(now.footing, before.footing) {
			sites[name] = before
		} else {
			t.withdraw(before, now)
		}
	}
	for name, s := range sites {
		if s != previous[name] {
			t.publish(s)
		}
	}
}

// withdraw removes the owners that a site has lost. It has lost all if now is nil.
func (t *Translator) withdraw(before, now *site) {
	kept := map[ID]bool{}
	for _, o := range orZero(orZero(now).gateway).owners {
		kept[o.id] = true
	}
	for _, o := range before.owners {
		if !kept[o.id] {
			t.members.Put(o.id, member{}, false)
			t.parents.Put(o.id, parent{}, false)
			t.batch.touched.add(o.id)
		}
	}
	t.batch.stalePorts.add(before.name)
}

func (t *Translator) publish(s *site) {
	for _, o := range s.owners {
		m := member{o, s.footing}
		if t.members.Put(o.id, m, true) {
			t.parents.Put(o.id, m.asParent(), true)
			t.batch.touched.add(o.id)
		}
		if o.id.Kind == kindListenerSet && m.setRefusal() == nil {
			s.attachedSets++
		}
	}
	t.batch.touched.add(named(kindGateway, s.name))
	t.batch.stalePorts.add(s.name)
}

func (m member) asParent() parent {
	sections := mapped(m.listeners, func(l *listener) section { return section{l.terms, m.serves(l)} })
	return parent{gateway: m.gatewayName, sections: sections, excluded: m.excluded != nil}
}
