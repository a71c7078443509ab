package translate

import (
	"maps"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// Detour is a match of a guarded rule, and one that a client can choose in its place by
// adding a header or a query parameter: as when a canary rule is added beside a locked one.
type Detour struct {
	Shadow
	ByMatch matcher.Match
}

// Detours looks within each route, whose size the API bounds.
func (t *Translator) Detours() (detours []Detour) {
	for _, id := range slices.SortedFunc(maps.Keys(t.routes), ID.compare) {
		entries := t.routes[id].rules.entries
		reported := set[*config.Rule]{}
		for _, locked := range entries {
			if locked.Value.Policy == nil || reported.has(locked.Value) {
				continue
			}
			if i := slices.IndexFunc(entries, func(open ruleEntry) bool { return getsRound(open, locked) }); i >= 0 {
				reported.add(locked.Value)
				open := entries[i]
				detours = append(detours, Detour{Shadow{Rule: locked.Value, Match: locked.Match, By: open.Value, Bypassed: bypassed(locked.Value, open.Value)}, open.Match})
			}
		}
	}
	return detours
}

// getsRound lets be a rule with a restriction of its own, which is likely a second way in by design.
func getsRound(open, locked ruleEntry) bool {
	if !restricts(locked.Value.Policy) || restricts(open.Value.Policy) || open.Value.Invalid {
		return false
	}
	order, step := matcher.Compare(open.Match, locked.Match)
	return order < 0 && (step == matcher.ByHeaders || step == matcher.ByQuery) &&
		open.Match.Method == locked.Match.Method && open.Match.Requirements()[0] == locked.Match.Requirements()[0]
}
