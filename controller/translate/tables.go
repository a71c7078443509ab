package translate

import (
	"cmp"
	"maps"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// matchTables keeps one compiled table for each hostname of each listener.
type matchTables struct {
	listeners map[listenerID]*listenerTables
	// edits holds +1 for rules that came and -1 for rules that went. Those
	// that did both cancel out, and so cause no work.
	edits map[listenerID]map[string]counts[*ruleSet]
}

// listenerTables is keyed by the routes' hostnames. A listener's protocol
// decides whether it has tables or streams.
type listenerTables struct {
	rules   map[string][]*ruleSet // in order of seniority
	tables  map[string]*matcher.Table[*config.Rule]
	streams map[string]*config.Rule
	guarded int // how many of the sets in rules are guarded

	router      *matcher.Router[*config.Rule]
	streamHosts *matcher.Hosts[*config.Rule]
}

var noRoutes = &listenerTables{router: matcher.NewRouter[*config.Rule](nil), streamHosts: matcher.NewHosts[*config.Rule](nil)}

func (m *matchTables) of(id listenerID) *listenerTables { return cmp.Or(m.listeners[id], noRoutes) }

func (m *matchTables) edit(id listenerID, hostname string, rules *ruleSet, delta int) {
	if m.edits == nil {
		m.edits = map[listenerID]map[string]counts[*ruleSet]{}
	}
	if m.edits[id] == nil {
		m.edits[id] = map[string]counts[*ruleSet]{}
	}
	byHost := m.edits[id]
	if byHost[hostname] == nil {
		byHost[hostname] = counts[*ruleSet]{}
	}
	if byHost[hostname].add(rules, delta); len(byHost[hostname]) == 0 {
		delete(byHost, hostname)
	}
}

// compile carries out the edits, and returns the listeners that they changed.
func (m *matchTables) compile() (changed []listenerID) {
	for id, edits := range m.edits {
		if len(edits) > 0 {
			put(m.listeners, id, m.listeners[id].edited(edits))
			changed = append(changed, id)
		}
	}
	m.edits = nil
	return changed
}

// edited takes and returns nil for a listener that has no routes.
func (l *listenerTables) edited(edits map[string]counts[*ruleSet]) *listenerTables {
	if l == nil {
		l = &listenerTables{rules: map[string][]*ruleSet{}, tables: map[string]*matcher.Table[*config.Rule]{}, streams: map[string]*config.Rule{}}
	}
	l.tables, l.streams = maps.Clone(l.tables), maps.Clone(l.streams) // the previous snapshot keeps its own
	for hostname, edit := range edits {
		l.setRules(hostname, editRules(l.rules[hostname], edit))
		for set, delta := range edit {
			if set.guarded {
				l.guarded += delta
			}
		}
	}
	if len(l.rules) == 0 {
		return nil
	}
	l.router, l.streamHosts = matcher.NewRouter(l.tables), matcher.NewHosts(l.streams)
	return l
}

func (l *listenerTables) setRules(hostname string, rules []*ruleSet) {
	delete(l.tables, hostname)
	delete(l.streams, hostname)
	switch l.rules[hostname] = rules; {
	case len(rules) == 0:
		delete(l.rules, hostname)
	case carriesHTTP(rules[0].kind):
		l.tables[hostname] = compileTable(rules)
	default:
		l.streams[hostname] = rules[0].entries[0].Value
	}
}

// editRules sorts only what comes, as one host may have thousands of routes.
func editRules(rules []*ruleSet, edit counts[*ruleSet]) []*ruleSet {
	var coming []*ruleSet
	for set, delta := range edit {
		if delta > 0 {
			coming = append(coming, set)
		}
	}
	if len(coming) < len(edit) {
		rules = slices.DeleteFunc(rules, func(set *ruleSet) bool { return edit[set] < 0 })
	}
	bySeniority := func(a, b *ruleSet) int { return a.compare(b.seniority) }
	slices.SortFunc(coming, bySeniority)
	merged := make([]*ruleSet, 0, len(rules)+len(coming))
	for _, set := range coming {
		at, _ := slices.BinarySearchFunc(rules, set, bySeniority)
		merged, rules = append(append(merged, rules[:at]...), set), rules[at:]
	}
	return append(merged, rules...)
}

func compileTable(rules []*ruleSet) *matcher.Table[*config.Rule] {
	entries := make([]matcher.Entry[*config.Rule], 0, len(rules))
	for _, set := range rules {
		entries = append(entries, set.entries...)
	}
	table, err := matcher.Compile(entries)
	if err != nil {
		// Every match has passed Validate. Should the matcher ever refuse more
		// than that, this host answers 500 and the others go on.
		return compileTable([]*ruleSet{{entries: []matcher.Entry[*config.Rule]{{Value: &config.Rule{Invalid: true}}}}})
	}
	return table
}
