package translate

import (
	"reflect"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
)

type edgeSpec struct {
	meta
	*api.EdgePolicySpec
}

// edgePolicy is an EdgePolicy, judged apart from its targets and from all others.
type edgePolicy struct {
	*effect
	generation int64
	uses       serviceUses // of the authentication server

	invalid    problems
	unresolved problems
}

// effect is an EdgePolicy as its targets see it. It has no generation and no messages,
// so that a change to those translates no route.
type effect struct {
	seniority
	name    objectName
	targets []edgeTarget

	// guard is for HTTP, and streamGuard is the same without authentication. Either
	// is nil if it would check nothing.
	guard, streamGuard *config.Guard
	authenticates      bool
	identityHeaders    []string

	settings
}

// edgeTarget is an object, or with a section one of its listeners or rules.
type edgeTarget struct {
	ID
	section string
}

func (target edgeTarget) String() string {
	text := target.Kind + " " + target.name().String()
	if target.section != "" {
		return sectionWord(target.Kind) + " " + target.section + " of " + text
	}
	return text
}

func ownsListeners(kind string) bool { return kind == kindGateway || kind == kindListenerSet }

func sectionWord(kind string) string {
	if ownsListeners(kind) {
		return "listener"
	}
	return "rule"
}

func (t *Translator) updateEdgePolicies() {
	t.edgeStage.Run(func(name objectName, r *track.Reader) bool {
		spec, exists := t.inputs.edgePolicies.Get(r, name)
		p := &edgePolicy{effect: &effect{}}
		if exists {
			p = translateEdgePolicy(&resolver{Translator: t, reader: r, from: named(kindEdgePolicy, name)}, spec)
		}
		previous, _ := t.edgePolicies.Peek(name)
		t.replaceEffect(name, orZero(previous).effect, p)
		if t.edgePolicies.Put(name, p, exists) {
			t.reachStage.Schedule(name)
			t.batch.touched.add(named(kindEdgePolicy, name))
		}
		return exists
	})
}

// replaceEffect keeps the addresses of what is the same. Routes notice the rest by
// themselves, but ports must be told.
func (t *Translator) replaceEffect(name objectName, previous *effect, p *edgePolicy) {
	before := orZero(previous)
	p.guard, p.streamGuard = reuse(before.guard, p.guard), reuse(before.streamGuard, p.streamGuard)
	if p.effect = reuse(previous, p.effect); p.effect == previous {
		return
	}
	t.effects.Put(name.String(), p.effect, mapped(p.targets, func(target edgeTarget) ID { return target.ID }))
	for _, targets := range [][]edgeTarget{before.targets, p.targets} {
		for _, target := range targets {
			if owner, ours := t.parents.Peek(target.ID); ours {
				t.batch.stalePorts.add(owner.gateway)
				t.batch.touched.add(target.ID)
			}
		}
	}
}

// reuse gives previous if next is no different.
func reuse[T any](previous, next *T) *T {
	if reflect.DeepEqual(previous, next) {
		return previous
	}
	return next
}

func translateEdgePolicy(res *resolver, spec *edgeSpec) *edgePolicy {
	p := &edgePolicy{generation: spec.generation, effect: &effect{seniority: spec.seniority, name: res.from.name()}}
	p.readTargets(spec.TargetRefs)
	if reflect.DeepEqual(*spec.EdgePolicySpec, api.EdgePolicySpec{TargetRefs: spec.TargetRefs}) {
		// The schema forbids this, so its file was refused, or its fields are a later release's.
		p.invalid = append(p.invalid, invalidPolicy("nothing but its targets can be read")...)
	}
	p.readClients(spec.Clients)
	p.readLimits(orZero(spec.Limits))
	p.checkPortTargets()
	guard := config.Guard{Name: spec.FullName, RateLimits: p.readRateLimits(spec.RateLimits)}
	guard.Allow = p.readNetworks("access.allow", orZero(spec.Access).Allow)
	guard.Deny = p.readNetworks("access.deny", orZero(spec.Access).Deny)
	p.streamGuard = p.finish(guard, p.invalid)
	p.readAuthentication(res, spec.EdgePolicySpec, &guard)
	p.guard = p.finish(guard, p.faults())
	return p
}

// faults says why the policy closes its targets, if it does.
func (p *edgePolicy) faults() (all problems) {
	for _, cause := range slices.Concat(p.invalid, p.unresolved) {
		all = append(all, invalidPolicy("%s", cause.message)...)
	}
	return all
}

func (e *effect) finish(guard config.Guard, faults problems) *config.Guard {
	switch {
	case faults != nil:
		return e.closed()
	case !guard.Restricts() && guard.RateLimits == nil:
		return nil
	}
	return &guard
}

func (e *effect) closed() *config.Guard { return &config.Guard{Name: e.FullName, Invalid: true} }

func (e *effect) restricts() bool { return e.guard != nil && e.guard.Restricts() }

func (p *edgePolicy) readTargets(refs []api.TargetRef) {
	for i, ref := range refs {
		target := edgeTarget{ID{ref.Kind, p.name.Namespace, string(ref.Name)}, string(ref.SectionName)}
		switch {
		case ref.Group != "" && ref.Group != gatewayv1.GroupName:
			p.invalid.add(invalidPolicy("group %q is not supported", ref.Group), "targetRefs[%d]", i)
		case ownsListeners(ref.Kind) != ownsListeners(refs[0].Kind):
			// A request that met the policy on both would be counted twice.
			p.invalid.add(invalidPolicy("routes cannot share a policy with Gateways or ListenerSets"), "targetRefs[%d]", i)
		}
		p.targets = appendNew(p.targets, target)
	}
}
