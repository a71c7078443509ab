package translate

import (
	"reflect"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// routeSpec is a route of any kind. Attachment, references and status work on
// this alone: all that a kind adds is how to read its rules.
type routeSpec struct {
	meta
	id        ID
	common    gatewayv1.CommonRouteSpec // a pointer would keep the whole object
	hostnames []gatewayv1.Hostname
	rules     interface{ translate(*routeResolver) []rule }
}

// readRoute returns nil for an object that is not a route.
func readRoute(object objects.Object) *routeSpec {
	spec := &routeSpec{meta: metaOf(object), id: named("", nameOf(object))}
	switch r := object.(type) {
	case *gatewayv1.HTTPRoute:
		spec.id.Kind, spec.common, spec.hostnames, spec.rules = kindHTTPRoute, r.Spec.CommonRouteSpec, r.Spec.Hostnames, httpRules(r.Spec.Rules)
	case *gatewayv1.GRPCRoute:
		spec.id.Kind, spec.common, spec.hostnames, spec.rules = kindGRPCRoute, r.Spec.CommonRouteSpec, r.Spec.Hostnames, grpcRules(r.Spec.Rules)
	case *gatewayv1.TLSRoute:
		spec.id.Kind, spec.common, spec.hostnames, spec.rules = kindTLSRoute, r.Spec.CommonRouteSpec, r.Spec.Hostnames, readStreamRules(r.Spec.Rules)
	case *gatewayv1.TCPRoute:
		spec.id.Kind, spec.common, spec.rules = kindTCPRoute, r.Spec.CommonRouteSpec, readStreamRules(r.Spec.Rules)
	case *gatewayv1.UDPRoute:
		spec.id.Kind, spec.common, spec.rules = kindUDPRoute, r.Spec.CommonRouteSpec, readStreamRules(r.Spec.Rules)
	default:
		return nil
	}
	return spec
}

func carriesHTTP(routeKind string) bool {
	return routeKind == kindHTTPRoute || routeKind == kindGRPCRoute
}

type routeResolver struct {
	resolver
	route *routeSpec
	// plaintext says that we hold the route's bytes in the clear, so that
	// BackendTLSPolicies apply to it.
	plaintext bool
}

// route is a route that concerns us.
type route struct {
	id            ID
	generation    int64
	attachments   []attachment
	rules         *ruleSet
	services      []servicePort // that the rules send to
	policyTargets []objectName  // Services that it names, if policies apply to it
	sections      []string      // the names by which an EdgePolicy can find its rules
	policies      attached

	anyValid   bool // whether some rule was not dropped
	dropped    problems
	unresolved problems
}

// ruleSet is what a route puts in a match table. It keeps its address for as
// long as its content is the same, which is how tables know to stay.
type ruleSet struct {
	bundle
	kind    string
	guarded bool // whether some rule decides who gets in
}

type bundle = matcher.Bundle[*config.Rule]

func (t *Translator) updateRoutes() {
	t.routeStage.Run(t.updateRoute)
	t.settleContests()
	// Winning or losing changes no claim, so a second run is the last.
	t.routeStage.Run(t.updateRoute)
	for _, listener := range t.tables.compile() {
		if p, ours := t.parents.Peek(listener.parent); ours {
			t.batch.stalePorts.add(p.gateway)
		}
	}
}

func (t *Translator) updateRoute(id ID, r *track.Reader) (exists bool) {
	var next *route
	spec, exists := t.inputs.routes.Get(r, id)
	if exists {
		next = translateRoute(&routeResolver{resolver: resolver{Translator: t, reader: r, from: id}, route: spec})
	}
	previous := t.routes[id]
	if previous == nil && next == nil {
		return exists
	}
	if previous != nil && next != nil && reflect.DeepEqual(previous.rules, next.rules) {
		next.rules = previous.rules
	}
	// In this order, what both versions use is never left without a user.
	t.account(next, +1)
	t.account(previous, -1)
	put(t.routes, id, next)
	t.batch.touched.add(id)
	for _, m := range t.effects.Peek(id) {
		t.reachStage.Schedule(m.Value.name)
	}
	return exists
}

// translateRoute returns nil for a route that has no parent of ours.
func translateRoute(res *routeResolver) *route {
	rt := &route{id: res.from, generation: res.route.generation, attachments: res.attach()}
	if len(rt.attachments) == 0 {
		return nil
	}
	res.plaintext = carriesHTTP(rt.id.Kind) || rt.terminatesTLS()
	rt.rules = &ruleSet{bundle: bundle{Seniority: res.route.seniority}, kind: rt.id.Kind}
	rules := res.route.rules.translate(res)
	rt.sections, rt.policies = sectionsOf(rules), attachedTo(rt.id, res.effects.Get(res.reader, rt.id))
	rt.guardRules(rules)
	rt.addRules(rules)
	return rt
}

func (rt *route) terminatesTLS() bool {
	return slices.ContainsFunc(rt.attachments, func(a attachment) bool {
		return slices.ContainsFunc(a.links, func(l link) bool { return l.terminates })
	})
}

// account adds a route to everything that sums over routes, or takes it away.
func (t *Translator) account(rt *route, delta int) {
	if rt == nil {
		return
	}
	served := false
	for _, link := range rt.links() {
		t.accountClaim(rt, link, delta)
		if link.lost == nil {
			t.accountLink(rt, link, delta)
			served = served || link.served
		}
	}
	if served {
		t.accountServices(rt.services, delta)
	}
}

func (t *Translator) accountServices(services []servicePort, delta int) {
	for _, service := range services {
		if !t.options.StatusOnly && t.serviceUsers.add(service, delta) {
			t.endpointStage.Schedule(service)
		}
	}
}

func (t *Translator) accountLink(rt *route, link link, delta int) {
	if rt.anyValid {
		t.attachedRoutes.add(link.listener, delta)
		t.batch.touched.add(link.listener.parent)
	}
	for _, service := range rt.policyTargets {
		t.accountAncestor(serviceGateway{service, link.gateway}, delta)
	}
	if link.served && !t.options.StatusOnly {
		for _, hostname := range link.hostnames {
			t.tables.edit(link.listener, hostname, rt.rules, delta)
		}
	}
}

// links names each listener once, though several parentRefs may select it.
func (rt *route) links() map[listenerID]link {
	links := map[listenerID]link{}
	for _, a := range rt.attachments {
		for _, link := range a.links {
			links[link.listener] = link
		}
	}
	return links
}
