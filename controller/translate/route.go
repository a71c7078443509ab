package translate

import (
	"reflect"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// routeSpec is a route of any kind. Attachment, references and status work on
// this alone: all that a kind adds is how to read its rules.
type routeSpec struct {
	meta
	id        ID
	common    *gatewayv1.CommonRouteSpec
	hostnames []gatewayv1.Hostname
	rules     interface{ translate(*resolver) []rule }
}

// route is a route that concerns us.
type route struct {
	generation  int64
	attachments []attachment
	rules       *ruleSet
	services    []servicePort // that the rules send to

	anyValid   bool // whether some rule was not dropped
	dropped    problems
	unresolved problems
}

// ruleSet is what a route puts in a match table. It keeps its address for as
// long as its content is the same, which is how tables know to stay.
type ruleSet struct {
	seniority
	entries []matcher.Entry[*config.Rule]
}

func (t *Translator) updateRoute(id ID, r *track.Reader) (exists bool) {
	var next *route
	spec, exists := t.inputs.routes.Get(r, id)
	if exists {
		next = translateRoute(&resolver{Translator: t, reader: r, route: spec})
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
	return exists
}

// translateRoute returns nil for a route that has no parent of ours.
func translateRoute(res *resolver) *route {
	attachments := res.attach()
	if len(attachments) == 0 {
		return nil
	}
	rt := &route{generation: res.route.generation, attachments: attachments, rules: &ruleSet{seniority: res.route.seniority}}
	rt.addRules(res.route.rules.translate(res))
	return rt
}

// account adds a route to everything that sums over routes, or takes it away.
func (t *Translator) account(rt *route, delta int) {
	if rt == nil {
		return
	}
	served := false
	for _, link := range rt.links() {
		if rt.anyValid {
			t.attachedRoutes.add(link.listener, delta)
			t.batch.touched.add(gatewayID(link.listener.gateway))
		}
		for _, hostname := range link.servedHostnames {
			t.tables.edit(link.listener, hostname, rt.rules, delta)
			served = true
		}
	}
	for _, service := range rt.services {
		if served && t.serviceUsers.add(service, delta) {
			t.endpointStage.Schedule(service)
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
