package translate

import (
	"fmt"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// reach is what an EdgePolicy comes to among its targets and their other policies.
type reach struct {
	gateways []ID // above its targets, in order
	uses     serviceUses

	unfit     problems // targets that it closes, as it cannot be carried out on them
	notFound  problems
	conflicts problems
	notes     []string
}

// scene is what a policy needs to know of one target's object.
type scene struct {
	gateways []objectName
	sections []string
	entries  []matcher.Entry[*config.Rule] // a route's
	// These are a Gateway's or a ListenerSet's.
	ports   map[string]port
	streams []string
}

// has takes "" for the whole object.
func (s scene) has(section string) bool { return section == "" || slices.Contains(s.sections, section) }

// updateReaches runs after the routes, which schedule the policies that name them.
func (t *Translator) updateReaches() {
	winners := seniors{}
	t.reachStage.Run(func(name objectName, reader *track.Reader) bool {
		p, exists := t.edgePolicies.Get(reader, name)
		var next reach
		if exists {
			next = (&resolver{Translator: t, reader: reader}).reachOf(p, winners)
		}
		if previous, _ := t.reaches.Peek(name); t.reaches.Put(name, next, exists) {
			t.accountReach(next, +1)
			t.accountReach(previous, -1)
			t.gatewayPolicies.Put(name.String(), named(kindEdgePolicy, name), next.gateways)
			t.batch.touched.add(named(kindEdgePolicy, name))
		}
		return exists
	})
}

func (t *Translator) accountReach(r reach, delta int) {
	for _, gateway := range r.gateways {
		t.accountServices(r.uses.services, delta)
		for _, service := range r.uses.policyTargets {
			t.accountAncestor(serviceGateway{service, gateway.name()}, delta)
		}
	}
}

func (res *resolver) reachOf(p *edgePolicy, winners seniors) reach {
	r := reach{uses: p.uses}
	for _, target := range p.targets {
		s := res.sceneOf(target.ID)
		for _, gateway := range s.gateways {
			r.gateways = appendNew(r.gateways, named(kindGateway, gateway))
		}
		if r.find(p, target, s) {
			r.checkStreams(p, target, s)
			r.checkSiblings(p, target, s)
			if len(p.exchangeFields)+len(p.portFields) > 0 { // or else other policies' changes are nothing to it
				r.checkRivals(p, target, s, winners.of(res, target.ID, s))
			}
		}
	}
	slices.SortFunc(r.gateways, ID.compare)
	return r
}

func (res *resolver) sceneOf(id ID) (s scene) {
	if rt := res.routes[id]; rt != nil {
		for _, link := range rt.links() {
			if link.lost == nil {
				s.gateways = appendNew(s.gateways, link.gateway)
			}
		}
		s.sections, s.entries = rt.sections, rt.rules.Entries
	} else if owner, ours := res.parents.Get(res.reader, id); ours && !owner.excluded {
		s.gateways, s.ports = []objectName{owner.gateway}, map[string]port{}
		for _, l := range owner.sections {
			s.sections, s.ports[l.name] = append(s.sections, l.name), l.port
			if !l.carriesHTTP() {
				s.streams = append(s.streams, l.name)
			}
		}
	}
	return s
}

func (r *reach) find(p *edgePolicy, target edgeTarget, s scene) (found bool) {
	var why string
	switch {
	case s.gateways == nil:
		why = edgeTarget{ID: target.ID}.String() + " does not exist, or no Gateway of Sluice's serves it"
	case s.has(target.section):
		return true
	case ownsListeners(target.Kind):
		why = target.String() + " does not exist"
	default:
		why = target.String() + " does not exist or has a match that is not valid"
	}
	if s.gateways != nil && p.restricts() {
		why += ", so the policy's checks hold for the whole " + target.Kind
	}
	r.notFound = append(r.notFound, problemf(gatewayv1.PolicyReasonTargetNotFound, "%s", why)...)
	return false
}

func (r *reach) checkStreams(p *edgePolicy, target edgeTarget, s scene) {
	switch {
	case !p.authenticates || carriesHTTP(target.Kind):
	case !ownsListeners(target.Kind) || slices.Contains(s.streams, target.section):
		r.unfit = append(r.unfit, invalidPolicy("%s does not carry HTTP, which authentication needs", target)...)
	case target.section == "" && s.streams != nil:
		r.notes = append(r.notes, fmt.Sprintf("authentication covers only HTTP and HTTPS, and so not listener %s of %s", strings.Join(s.streams, ", "), target))
	}
}

// checkSiblings names the open rules that share a path with a protected one, as a canary
// by header does. It only tells, since an open GET beside a protected POST looks the same.
func (r *reach) checkSiblings(p *edgePolicy, target edgeTarget, s scene) {
	if target.section == "" || !p.restricts() {
		return
	}
	protected := set[string]{}
	for _, entry := range s.entries {
		if entry.Value.Name == target.section {
			protected.add(entry.Match.Path)
		}
	}
	for _, entry := range s.entries {
		if open := entry.Value; protected.has(entry.Match.Path) && !open.Invalid && !restricts(open.Policy) && open.Filters.ExternalAuth == nil {
			r.notes = appendNew(r.notes, fmt.Sprintf("rules[%d] has the same path as %s, and is open", open.Index, target))
		}
	}
}
