package metrics

import (
	"slices"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

// sweepDelay bounds how long series outlive their configuration if nobody scrapes.
const sweepDelay = 10 * time.Second

// Follow takes each snapshot before any loop does. It leaves the work to a sweep, so
// that a change costs the same however many routes there are.
func (r *Registry) Follow(snapshot *config.Snapshot) {
	if before := r.snapshot.Swap(snapshot); before == nil || !slices.Equal(before.Ports, snapshot.Ports) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sweepSoon()
	}
}

// Stop ends the sweeps in the background.
func (r *Registry) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped = true; r.timer != nil {
		r.timer.Stop()
	}
}

// sweepSoon needs the lock.
func (r *Registry) sweepSoon() {
	if r.unswept = true; r.timer == nil && !r.stopped {
		r.timer = time.AfterFunc(sweepDelay, r.sweep)
	}
}

// sweep drops the series that the configuration no longer has.
func (r *Registry) sweep() {
	r.sweeping.Lock()
	defer r.sweeping.Unlock()
	if !r.beginSweep() {
		return
	}
	// In this order, whatever is listed came from this snapshot or an older one.
	gateways, all := r.lists()
	live := survey(r.snapshot.Load())
	var stale []binding
	kept := make([]*series, 0, len(all))
	for _, s := range all {
		var keep bool
		if stale, keep = r.sweepSeries(s, live, stale); keep {
			kept = append(kept, s)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.series.list = append(kept, r.series.list[len(all):]...)
	r.gateways.list = append(r.sweepGateways(gateways, live), r.gateways.list[len(gateways):]...)
	for _, m := range r.meters {
		m.post(func() { m.forget(stale) })
	}
}

func (r *Registry) beginSweep() (due bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
	}
	due, r.unswept, r.timer = r.unswept, false, nil
	return due
}

// sweepSeries adds the bindings that the loops must forget to stale.
func (r *Registry) sweepSeries(s *series, live *living, stale []binding) (_ []binding, keep bool) {
	keep = live.series[s.labels]
	r.mu.Lock()
	defer r.mu.Unlock()
	s.bindings = slices.DeleteFunc(s.bindings, func(b binding) bool {
		gone := !keep || b.rule != nil && !live.rules[b.rule] || r.gateways.byKey[s.gateway] != b.gateway
		if gone {
			stale = append(stale, b)
		}
		return gone
	})
	if !keep {
		delete(r.series.byKey, s.labels)
	}
	return stale, keep
}

// sweepGateways keeps a removed Gateway until its last connection has closed.
func (r *Registry) sweepGateways(gateways []*gateway, live *living) (kept []*gateway) {
	for _, g := range gateways {
		if !live.series[labels{gateway: g.name}] {
			if _, open := g.connections(); open == 0 {
				delete(r.gateways.byKey, g.name)
				continue
			}
			r.sweepSoon()
		}
		kept = append(kept, g)
	}
	return kept
}

// living is all that a snapshot could count.
type living struct {
	series map[labels]bool
	rules  map[*config.Rule]bool
}

func survey(snapshot *config.Snapshot) *living {
	live := &living{series: map[labels]bool{{}: true}, rules: map[*config.Rule]bool{}}
	for gateway, listener := range Listeners(snapshot) {
		live.series[labels{gateway: gateway}] = true
		for _, rule := range unorderedRules(listener) {
			live.add(gateway, rule)
		}
	}
	return live
}

func (l *living) add(gateway string, rule *config.Rule) {
	l.rules[rule] = true
	l.series[labelsOf(gateway, rule, config.ServiceKey{})] = true
	for i := range rule.Backends {
		l.series[labelsOf(gateway, rule, rule.Backends[i].Service)] = true
	}
}
