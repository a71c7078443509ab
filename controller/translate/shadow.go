package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// Shadow is a match that no request can win, since wherever it is attached an
// identical one goes first.
type Shadow struct {
	Rule  *config.Rule
	Match matcher.Match
	// By is the rule that wins, or one of them if that depends on the listener or host.
	By *config.Rule
	// ByHostname says that its route wins by naming the host more closely, not by seniority.
	ByHostname bool
	// Bypassed names the policies that guard Rule and not By.
	Bypassed []string
}

type ruleEntry = matcher.Entry[*config.Rule]

// shadowSearch visits each entry of each match table once.
type shadowSearch struct {
	keys   map[*ruleEntry]string
	wins   set[*ruleEntry]
	losses map[*ruleEntry]Shadow
}

// Shadows lists them by route and rule.
func (t *Translator) Shadows() []Shadow {
	s := shadowSearch{map[*ruleEntry]string{}, set[*ruleEntry]{}, map[*ruleEntry]Shadow{}}
	for id, tables := range t.tables.listeners {
		p, _ := t.parents.Peek(id.parent)
		if i := slices.IndexFunc(p.sections, func(s section) bool { return s.name == id.name }); i >= 0 {
			s.visitListener(p.sections[i].hostname, tables.routes())
		}
	}
	maps.DeleteFunc(s.losses, func(entry *ruleEntry, _ Shadow) bool { return s.wins.has(entry) })
	return slices.SortedFunc(maps.Values(s.losses), func(a, b Shadow) int {
		if order := compareRules(a.Rule, b.Rule); order != 0 {
			return order
		}
		return cmp.Compare(a.Match.String(), b.Match.String())
	})
}

func compareRules(a, b *config.Rule) int {
	return cmp.Or(RouteID(a).compare(RouteID(b)), a.Index-b.Index)
}

// holder is the first rule to have a match.
type holder struct {
	rule     *config.Rule
	hostname string
}

// visitListener takes the hostnames that cover the listener's own as one, since the
// same requests reach them all, the most specific first.
func (s *shadowSearch) visitListener(own string, rules map[string][]*bundle) {
	broad := map[string]holder{}
	for _, hostname := range slices.SortedFunc(maps.Keys(rules), func(a, b string) int { return len(hostKey(b)) - len(hostKey(a)) }) {
		holders := broad
		if !covers(hostname, own) {
			holders = map[string]holder{}
		}
		for _, route := range rules[hostname] {
			for i := range route.Entries {
				s.visit(&route.Entries[i], hostname, holders)
			}
		}
	}
}

func (s *shadowSearch) visit(entry *ruleEntry, hostname string, holders map[string]holder) {
	if s.keys[entry] == "" {
		s.keys[entry] = fmt.Sprint(entry.Match.PathRank, " ", entry.Match)
	}
	putFirst(holders, s.keys[entry], holder{entry.Value, hostname})
	first := holders[s.keys[entry]]
	if first.rule == entry.Value {
		s.wins.add(entry)
		return
	}
	found := Shadow{entry.Value, entry.Match, first.rule, first.hostname != hostname, bypassed(entry.Value, first.rule)}
	if known, ok := s.losses[entry]; !ok || cmp.Or(len(known.Bypassed)-len(found.Bypassed), compareRules(found.By, known.By)) < 0 {
		s.losses[entry] = found
	}
}

func bypassed(loser, winner *config.Rule) []string {
	names := func(r *config.Rule) []string {
		return mapped(orZero(r.Policy).Guards, func(g *config.Guard) string { return g.Name })
	}
	kept := names(winner)
	return only(names(loser), func(name string) bool { return !slices.Contains(kept, name) })
}

// RouteID names the route that a rule is from.
func RouteID(rule *config.Rule) ID {
	namespace, name, _ := strings.Cut(rule.Route, "/")
	return ID{rule.Kind, namespace, name}
}
