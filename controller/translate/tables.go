package translate

import (
	"cmp"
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
	router      *matcher.Router[*config.Rule]
	streamHosts *matcher.Hosts[*config.Rule]
	streams     map[string][]*ruleSet // of which streamHosts has the senior

	sets, guarded int // how many sets there are over all hostnames, and how many are guarded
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
		l = &listenerTables{router: noRoutes.router, streamHosts: noRoutes.streamHosts, streams: map[string][]*ruleSet{}}
	}
	tables, streams := map[string]*matcher.Table[*config.Rule]{}, map[string]*config.Rule{}
	for hostname, edit := range edits {
		l.count(edit)
		// One edit has both sorts of route when a listener changes its protocol.
		tables[hostname], streams[hostname] = editTable(l.router.Table(hostname), edit), l.editStreams(hostname, edit)
	}
	if l.sets == 0 {
		return nil
	}
	l.router, l.streamHosts = l.router.With(tables), l.streamHosts.With(streams)
	return l
}

func (l *listenerTables) count(edit counts[*ruleSet]) {
	for set, delta := range edit {
		if l.sets += delta; set.guarded {
			l.guarded += delta
		}
	}
}

func editTable(table *matcher.Table[*config.Rule], edit counts[*ruleSet]) *matcher.Table[*config.Rule] {
	var gone, coming []*bundle
	for set, delta := range edit {
		switch {
		case !carriesHTTP(set.kind):
		case delta < 0:
			gone = append(gone, &set.bundle)
		default:
			coming = append(coming, &set.bundle)
		}
	}
	return table.Edited(gone, coming)
}

// editStreams returns the rule that now has the hostname, or nil.
func (l *listenerTables) editStreams(hostname string, edit counts[*ruleSet]) *config.Rule {
	rivals := slices.DeleteFunc(l.streams[hostname], func(set *ruleSet) bool { return edit[set] < 0 })
	for set, delta := range edit {
		if delta > 0 && !carriesHTTP(set.kind) {
			rivals = append(rivals, set)
		}
	}
	if len(rivals) == 0 {
		delete(l.streams, hostname)
		return nil
	}
	l.streams[hostname] = rivals
	return slices.MinFunc(rivals, seniorFirst).Entries[0].Value
}

func seniorFirst(a, b *ruleSet) int { return a.Compare(b.Seniority) }

// routes lists each hostname's, the senior one first.
func (l *listenerTables) routes() map[string][]*bundle {
	routes := map[string][]*bundle{}
	for hostname, table := range l.router.Tables() {
		routes[hostname] = table.Bundles()
	}
	for hostname, rivals := range l.streams {
		routes[hostname] = mapped(slices.SortedFunc(slices.Values(rivals), seniorFirst), func(set *ruleSet) *bundle { return &set.bundle })
	}
	return routes
}
