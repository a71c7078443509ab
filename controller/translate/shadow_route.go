package translate

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

// RouteOutline is what a route asks for, whether or not it is served.
type RouteOutline struct {
	Hostnames []string // has "" for any
	// Rules is empty for a route that has no parent of ours.
	Rules []*config.Rule
}

// OutlineOf is false for an object that is not a route.
func (t *Translator) OutlineOf(id ID) (outline RouteOutline, ok bool) {
	spec, ok := t.inputs.routes.Peek(id)
	if !ok {
		return outline, false
	}
	outline.Hostnames = mapped(orOneEmpty(spec.hostnames), func(h gatewayv1.Hostname) string { return string(h) })
	if rt := t.routes[id]; rt != nil {
		outline.Rules = slices.Compact(mapped(rt.rules.Entries, func(e ruleEntry) *config.Rule { return e.Value }))
	}
	return outline, true
}

// TieBreak says why the winner of two rules whose matches rank alike goes first.
func (t *Translator) TieBreak(winner, loser *config.Rule) string {
	first, _ := t.inputs.routes.Peek(RouteID(winner))
	second, _ := t.inputs.routes.Peek(RouteID(loser))
	switch {
	case first == second:
		return "comes earlier in the route"
	case first.Created.Before(second.Created):
		return "is in an older route"
	}
	return "is in a route of the same age whose name sorts first"
}
