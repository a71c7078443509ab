package translate

import (
	"cmp"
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

// maxOpenPerPath keeps the search linear where thousands of routes share a path.
const maxOpenPerPath = 128

// Detours gives at most one for each rule, by route and rule.
func (t *Translator) Detours() []Detour {
	found := map[*config.Rule]Detour{}
	for _, tables := range t.tables.listeners {
		for _, routes := range tables.routes() {
			for _, d := range detoursAmong(routes) {
				if known, ok := found[d.Rule]; !ok || compareDetours(d, known) < 0 {
					found[d.Rule] = d
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), compareDetours)
}

func compareDetours(a, b Detour) int {
	if order := cmp.Or(compareRules(a.Rule, b.Rule), compareRules(a.By, b.By)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Match.String(), b.Match.String()), cmp.Compare(a.ByMatch.String(), b.ByMatch.String()))
}

// detoursAmong takes the routes that share a listener and a hostname.
func detoursAmong(routes []*bundle) (detours []Detour) {
	entries := slices.Concat(mapped(routes, func(r *bundle) []ruleEntry { return r.Entries })...)
	guarded := only(entries, func(e ruleEntry) bool { return restricts(e.Value.Policy) })
	if len(guarded) == 0 {
		return nil
	}
	byPath := openByPath(entries)
	for _, locked := range guarded {
		candidates := byPath[locked.Match.Requirements()[0]]
		if i := slices.IndexFunc(candidates, func(open ruleEntry) bool { return getsRound(open.Match, locked.Match) }); i >= 0 {
			open := candidates[i]
			detours = append(detours, Detour{Shadow{Rule: locked.Value, Match: locked.Match, By: open.Value, Bypassed: bypassed(locked.Value, open.Value)}, open.Match})
		}
	}
	return detours
}

// openByPath has the entries that a header or a parameter chooses. It leaves out a rule
// with a restriction of its own, which is likely a second way in by design.
func openByPath(entries []ruleEntry) map[matcher.Requirement][]ruleEntry {
	byPath, taken := map[matcher.Requirement][]ruleEntry{}, set[string]{}
	for _, e := range entries {
		if len(e.Match.Headers)+len(e.Match.Query) == 0 || taken.has(e.Match.String()) {
			continue
		}
		taken.add(e.Match.String())
		if path := e.Match.Requirements()[0]; !restricts(e.Value.Policy) && !e.Value.Invalid && len(byPath[path]) < maxOpenPerPath {
			byPath[path] = append(byPath[path], e)
		}
	}
	return byPath
}

// getsRound takes two matches of one path.
func getsRound(open, locked matcher.Match) bool {
	if order, _ := matcher.Compare(open, locked); order >= 0 {
		return false
	}
	own, adds := locked.Requirements(), false
	for _, r := range open.Requirements() {
		if slices.ContainsFunc(own, func(other matcher.Requirement) bool { return excludes(r, other) }) {
			return false
		}
		adds = adds || r.Part != matcher.MethodPart && !slices.Contains(own, r)
	}
	return adds
}

// excludes reports that no request can meet both.
func excludes(a, b matcher.Requirement) bool {
	return a.Part == b.Part && a.Name == b.Name && !a.Regex && !b.Regex && a.Value != b.Value
}
