package perf

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// fewRounds is all that is spent on a figure that decides no verdict.
const fewRounds = 2

// contest measures a family of workloads. All of its gateways run from start to end,
// each in its own testbed, so that a turn costs no more time than its load.
func (p *plan) contest(ctx context.Context, family []group, progress *progress) (outcomes []report.Workload, err error) {
	trials := p.lineUp(family)
	defer func() { err = errors.Join(err, together(trials, (*trial).close)) }()
	_ = together(trials, func(t *trial) error { t.fail(t.open(ctx)); return nil })
	interleave(ctx, trials, 1, func(t *trial, _ int) { t.fail(t.warmUp(ctx)) })
	for _, t := range trials {
		progress.failure(t)
	}
	interleave(ctx, trials, p.Rounds, func(t *trial, round int) {
		if round < t.rounds(trials) {
			t.fail(t.saturate(ctx))
			progress.saturated(t)
		}
	})
	paceAll(ctx, trials, p.Rounds, progress)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	progress.finish(family)
	return p.summarize(family, trials), nil
}

// lineUp orders the trials so that a cost and its base are measured close together.
func (p *plan) lineUp(family []group) (trials []*trial) {
	places := map[string]int{}
	for _, g := range family {
		for _, gateway := range g.gateways {
			places[gateway.Name] = cmp.Or(places[gateway.Name], len(places)+1)
			row := report.Row{Gateway: gateway.Name, Role: gateway.Role, Baseline: gateway.Baseline}
			trials = append(trials, &trial{plan: p, workload: g.workload, gateway: gateway, row: row})
		}
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return places[a.gateway.Name] - places[b.gateway.Name] })
	return trials
}

// together is for work that is mostly waiting, and not timed.
func together(trials []*trial, do func(*trial) error) error {
	var tasks errgroup.Group
	tasks.SetLimit(6)
	for _, t := range trials {
		tasks.Go(func() error { return do(t) })
	}
	return tasks.Wait()
}

// interleave gives each trial that has not failed one turn a round, starting one
// further on each time, so that a machine that drifts treats them all alike.
func interleave(ctx context.Context, trials []*trial, rounds int, measure func(t *trial, round int)) {
	for turn := range rounds * len(trials) {
		round := turn / len(trials)
		if t := trials[(turn+round)%len(trials)]; t.row.Error == "" && ctx.Err() == nil {
			measure(t, round)
		}
	}
}

// paceAll measures latency at shares of the capacity that saturation has shown.
func paceAll(ctx context.Context, trials []*trial, rounds int, progress *progress) {
	interleave(ctx, trials, rounds, func(t *trial, round int) {
		if round >= t.rounds(trials) {
			return
		}
		capacity := report.Capacity(rowsOf(trials, t.workload))
		for _, percent := range t.loads(t.workload) {
			rate := capacity * float64(percent) / 100
			withinReach := t.gateway.Role.Sluice() || rate <= report.Capacity([]report.Row{t.row})
			if withinReach && t.row.Error == "" && (percent == report.Half || round < fewRounds) {
				t.fail(t.pace(ctx, percent, rate))
				progress.paced(t, percent)
			}
		}
	})
}

// loads returns a workload's fixed rates, in percent.
func (o Options) loads(w workload.Workload) []int {
	percents := append([]int{report.Half}, o.Loads...)
	switch {
	case o.CPUOnly || w.Idle:
		return nil
	case w.Curve && len(o.Loads) == 0:
		percents = append(percents, 10, 25, 75, 90)
	}
	slices.Sort(percents)
	return slices.Compact(percents)
}

// rounds spares the machine's time on rows that cannot be the best peer's.
func (t *trial) rounds(all []*trial) int {
	switch {
	case t.workload.Idle:
		return 1 // a second would find the memory already there
	case t.gateway.Role == server.Direct || report.Outclassed(t.row, rowsOf(all, t.workload)):
		return fewRounds
	}
	return t.Rounds
}

func rowsOf(trials []*trial, w workload.Workload) (rows []report.Row) {
	for _, t := range trials {
		if t.workload.Name == w.Name {
			rows = append(rows, t.row)
		}
	}
	return rows
}

func (p *plan) summarize(family []group, trials []*trial) (outcomes []report.Workload) {
	for i, g := range family {
		outcomes = append(outcomes, report.Summarize(g.workload, rowsOf(trials, g.workload), p.cpus))
		if i > 0 {
			outcomes[i].PriceOver(outcomes[0])
		}
	}
	return outcomes
}
