// Package metrics counts traffic by Gateway, route, rule and backend.
//
// Each loop has a Meter, which finds that loop's own counters by the snapshot's
// pointers. Only the first use of a pointer goes to the Registry, which knows series
// by their labels, so that they outlive the edits of a route. A scrape adds up the loops.
package metrics

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

// Registry holds the series of all loops. Its zero value is ready for use.
type Registry struct {
	snapshot atomic.Pointer[config.Snapshot]
	sweeping sync.Mutex

	mu       sync.Mutex // loops take it, so it is held only briefly
	meters   []*Meter
	gateways table[string, gateway]
	series   table[labels, series]
	unswept  bool // something may have outlived its configuration
	timer    *time.Timer
	stopped  bool
}

// table is a map whose values can be listed at no cost: the list only grows, or is replaced.
type table[K comparable, V any] struct {
	byKey map[K]*V
	list  []*V
}

func (t *table[K, V]) get(key K, create func() *V) *V {
	if t.byKey == nil {
		t.byKey = map[K]*V{}
	}
	if t.byKey[key] == nil {
		t.byKey[key] = create()
		t.list = append(t.list, t.byKey[key])
	}
	return t.byKey[key]
}

// labels name a series. All come from the configuration.
type labels struct{ gateway, kind, route, rule, backend string }

func labelsOf(gateway string, rule *config.Rule, service config.ServiceKey) labels {
	if rule == nil {
		return labels{gateway: gateway}
	}
	backend, _ := SplitBackend(service)
	return labels{gateway, rule.Kind, rule.Route, rule.Name, backend}
}

// SplitBackend gives the labels backend and port.
func SplitBackend(service config.ServiceKey) (backend, port string) {
	backend, port, _ = strings.Cut(service.String(), ":")
	return backend, port
}

// binding is one way to a series, which hashes as three words.
type binding struct {
	gateway *gateway
	rule    *config.Rule // nil for what matched none
	service config.ServiceKey
}

// bind returns a loop's counters for a binding.
func (r *Registry) bind(b binding, loop int) *counters {
	key := labelsOf(b.gateway.name, b.rule, b.service)
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.series.get(key, func() *series { return &series{labels: key} })
	if !slices.Contains(s.bindings, b) {
		s.bindings = append(s.bindings, b)
		r.sweepSoon() // a request may have outlasted its rule
	}
	return s.loops.of(loop, func(c *counters) { c.series = s })
}

func (r *Registry) bindGateway(name string, loop int) *gatewayCounters {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := r.gateways.get(name, func() *gateway {
		r.sweepSoon()
		return &gateway{name: name}
	})
	return g.loops.of(loop, func(c *gatewayCounters) { c.gateway = g })
}

func (r *Registry) lists() ([]*gateway, []*series) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.gateways.list, r.series.list
}

// Requests adds up the requests of all series by status. Those counted by class are under its digit.
func (r *Registry) Requests() map[int]uint64 {
	_, all := r.lists()
	totals := map[int]uint64{}
	var tallies []tally[Outcome]
	for _, s := range all {
		tallies = s.outcomes(tallies[:0])
		for _, t := range tallies {
			if t.key.Status != 0 {
				totals[int(t.key.Status)] += t.n
			}
		}
	}
	return totals
}
