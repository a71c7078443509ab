package translate

import (
	"slices"

	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
)

// attached is the policies that name one object, the senior first.
type attached struct {
	to      ID
	effects []*effect
}

func attachedTo(id ID, members []track.Member[*effect]) attached {
	effects := mapped(members, func(m track.Member[*effect]) *effect { return m.Value })
	slices.SortFunc(effects, func(a, b *effect) int { return a.Compare(b.seniority) })
	return attached{id, effects}
}

// naming gives the policies that name one of the wanted sections, where "" is the whole object.
func (a attached) naming(wanted func(section string) bool) []*effect {
	return only(a.effects, func(e *effect) bool {
		return slices.ContainsFunc(e.targets, func(target edgeTarget) bool { return target.ID == a.to && wanted(target.section) })
	})
}

// whole gives the policies for the whole object. Those that restrict a section which it
// lacks are among them, so that renaming a section unlocks nothing.
func (a attached) whole(has func(section string) bool) layer {
	strays := a.naming(func(section string) bool { return section != "" && !has(section) })
	return layer{a.naming(func(section string) bool { return section == "" }), only(strays, (*effect).restricts)}
}

func (a attached) section(name string) layer {
	return layer{effects: a.naming(func(section string) bool { return section != "" && section == name })}
}

// layer is the policies at one level above a listener or a rule.
type layer struct {
	effects []*effect
	strays  []*effect // whose checks count here, but not their settings
}

// traffic says which of a policy's guards applies.
type traffic func(*effect) *config.Guard

func httpTraffic(e *effect) *config.Guard { return e.guard }

// passingStreams is for streams under a policy that has other listeners to authenticate on.
func passingStreams(e *effect) *config.Guard { return e.streamGuard }

// namedStreams is for streams that a policy singles out.
func namedStreams(e *effect) *config.Guard {
	if e.authenticates {
		return e.closed()
	}
	return e.guard
}

// sum is what the layers so far add up to. They come from the broadest to the narrowest.
type sum struct {
	config.Policy
	places map[string]int // of the guards, by name
}

func (s *sum) add(l layer, guardOf traffic) {
	for _, e := range slices.Concat(l.effects, l.strays) {
		s.addGuard(guardOf(e))
		s.IdentityHeaders = addIdentities(s.IdentityHeaders, e.identityHeaders...)
	}
	var limits config.ExchangeLimits
	for _, e := range l.effects {
		limits = limits.Or(e.exchange)
	}
	s.Limits = limits.Or(s.Limits)
}

// addGuard counts a policy once, though it names several layers.
func (s *sum) addGuard(guard *config.Guard) {
	if guard == nil {
		return
	}
	if s.places == nil {
		s.places = map[string]int{}
	}
	if at, found := s.places[guard.Name]; !found {
		s.places[guard.Name], s.Guards = len(s.Guards), append(s.Guards, guard)
	} else if guard.Invalid {
		s.Guards[at] = guard
	}
}

func (s *sum) policy() *config.Policy {
	if len(s.Guards)+len(s.IdentityHeaders) == 0 && s.Limits == (config.ExchangeLimits{}) {
		return nil
	}
	return &config.Policy{Guards: s.Guards, IdentityHeaders: s.IdentityHeaders, Limits: s.Limits}
}

func restricts(p *config.Policy) bool {
	return p != nil && slices.ContainsFunc(p.Guards, (*config.Guard).Restricts)
}

// guardRules gives each rule its policy. Every rule drops the identity headers of all,
// as an open rule may lead to the same backend.
func (rt *route) guardRules(rules []rule) {
	policies := rt.policies
	var identities []string
	for _, r := range rules {
		identities = addIdentities(identities, r.identityHeaders...)
	}
	for _, e := range policies.effects {
		identities = addIdentities(identities, e.identityHeaders...)
	}
	whole, guardOf := policies.whole(func(name string) bool { return slices.Contains(rt.sections, name) }), httpTraffic
	if !carriesHTTP(rt.id.Kind) {
		guardOf = namedStreams
	}
	for i := range rules {
		r, total := &rules[i], sum{Policy: config.Policy{IdentityHeaders: identities}}
		total.add(whole, guardOf)
		total.add(policies.section(r.action.Name), guardOf)
		r.action.Policy = total.policy()
		rt.rules.guarded = rt.rules.guarded || r.authenticates || restricts(r.action.Policy)
	}
}

// sectionsOf leaves out the name of a rule that has lost a match, as those requests now go to other rules.
func sectionsOf(rules []rule) (names []string) {
	for _, r := range rules {
		if r.action.Name != "" && !r.lostMatch {
			names = append(names, r.action.Name)
		}
	}
	return names
}

// ownerPolicies is the policies of a Gateway or a ListenerSet.
type ownerPolicies struct {
	attached
	everywhere layer
}

func (t *Translator) policiesOf(o *owner) ownerPolicies {
	a := attachedTo(o.id, t.effects.Peek(o.id))
	return ownerPolicies{a, a.whole(func(name string) bool {
		return slices.ContainsFunc(o.listeners, func(l *listener) bool { return l.name == name })
	})}
}

// listenerPolicy takes the same policies twice for a listener of the Gateway's own.
func listenerPolicy(gateway, owner ownerPolicies, l *listener) *config.Policy {
	broadly, narrowly := httpTraffic, httpTraffic
	if !l.carriesHTTP() {
		broadly, narrowly = passingStreams, namedStreams
	}
	var total sum
	total.add(gateway.everywhere, broadly)
	total.add(owner.everywhere, broadly)
	total.add(owner.section(l.name), narrowly)
	return total.policy()
}

// portPolicy goes by the listeners that the Gateway itself declares on a port, served or not.
func portPolicy(gateway ownerPolicies, listeners []*listener, p port) *config.PortPolicy {
	onPort := gateway.naming(func(section string) bool {
		return slices.ContainsFunc(listeners, func(l *listener) bool { return l.name == section && l.port == p })
	})
	var merged config.PortPolicy
	for _, e := range slices.Concat(onPort, gateway.everywhere.effects) {
		fillPort(&merged, e.port)
	}
	if merged == (config.PortPolicy{}) {
		return nil
	}
	return &merged
}
