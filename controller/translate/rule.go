package translate

import (
	"fmt"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// rule is one rule of a route of any kind.
type rule struct {
	action    config.Rule
	matches   []matcher.Match // those that are valid
	lostMatch bool            // whether some match is not
	serviceUses

	// These follow from its ExternalAuth filters.
	authenticates   bool
	identityHeaders []string

	invalid    problems // any of which drops the rule
	unresolved problems
}

func unsupported(format string, args ...any) problems {
	return problemf(gatewayv1.RouteReasonUnsupportedValue, format, args...)
}

func translateRules[Spec any](specs []Spec, read func(*rule, *Spec)) []rule {
	specs = orOneEmpty(specs)
	rules := make([]rule, len(specs))
	for i := range specs {
		rules[i].action.Index = i
		rules[i].survive(func() { read(&rules[i], &specs[i]) })
	}
	return rules
}

// survive drops a rule whose reading panics. Every node would meet the same rule, and
// meet it again after a restart.
func (r *rule) survive(read func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.invalid, r.lostMatch = append(r.invalid, unsupported("%s: %v", internalFault, cause)...), true
		}
	}()
	read()
}

const internalFault = "a fault in Sluice keeps it from being read"

func (rt *route) addRules(rules []rule) {
	for i := range rules {
		r := &rules[i]
		r.action.Kind, r.action.Route, r.action.Matches = rt.id.Kind, rt.rules.FullName, r.matches
		sameName := func(other rule) bool { return other.action.Name == r.action.Name }
		if first := slices.IndexFunc(rules[:i], sameName); first >= 0 && r.action.Name != "" {
			r.invalid.add(unsupported("rules[%d] has the same name", first), "name")
		}
		rt.addRule(r)
	}
}

// addRule keeps the matches of a dropped rule, to answer 500. Without them its
// requests would go to some broader rule, past whatever this one was to do,
// such as authenticate them. That holds even if the whole route is refused.
func (rt *route) addRule(r *rule) {
	action := r.action
	if len(r.invalid) > 0 {
		action = config.Rule{Kind: action.Kind, Route: action.Route, Index: action.Index, Name: action.Name, Matches: action.Matches, GRPC: action.GRPC, Invalid: true, Policy: action.Policy}
		if r.authenticates { // so that it still counts as protected
			action.Filters.ExternalAuth = &config.ExternalAuth{Timeout: defaultAuthTimeout}
		}
	} else {
		rt.anyValid = true
		rt.services = append(rt.services, r.services...)
	}
	for _, match := range r.matches {
		rt.rules.Entries = append(rt.rules.Entries, matcher.Entry[*config.Rule]{Match: match, Value: &action})
	}
	rt.policyTargets = append(rt.policyTargets, r.policyTargets...)
	rt.dropped.add(r.invalid, "%s", r)
	rt.unresolved.add(r.unresolved, "%s", r)
}

func (r *rule) String() string {
	if r.action.Name != "" {
		return fmt.Sprintf("rules[%d] (%s)", r.action.Index, r.action.Name)
	}
	return fmt.Sprintf("rules[%d]", r.action.Index)
}
