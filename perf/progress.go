package perf

import (
	"fmt"
	"slices"
	"time"

	"sluice.dev/sluice/perf/server"
)

// These are what a measurement takes besides its timed load, roughly.
const (
	startingTime = 400 * time.Millisecond
	routeTime    = time.Millisecond
	overhead     = leadIn + 30*time.Millisecond
	idleTime     = 1500 * time.Millisecond
)

// Estimate says how long the workloads would take if every gateway were installed.
func (o Options) Estimate() (total time.Duration) {
	workloads, _ := o.chooseWorkloads() // a run reports a wrong name
	gateways, _ := o.chooseGateways()
	for _, w := range workloads {
		total += o.estimate(group{w, only(gateways, func(g server.Gateway) bool { return g.Serves(w) })})
	}
	return total.Round(10 * time.Second)
}

func (o Options) estimate(g group) (total time.Duration) {
	for _, gateway := range g.gateways {
		rounds, paced := o.Rounds, 0
		if gateway.Role == server.Direct || gateway.Name == "traefik" && len(g.gateways) > 1 { // as it is usually outclassed
			rounds = min(rounds, fewRounds)
		}
		if loads := len(o.loads(g.workload)); loads > 0 {
			paced = rounds + (loads-1)*min(rounds, fewRounds)
		}
		if gateway.Role.Sluice() {
			total += time.Duration(len(g.workload.Routes)) * routeTime
		}
		if total += startingTime; g.workload.Idle {
			total += idleTime
			continue
		}
		total += o.WarmUp + time.Duration(rounds)*(o.Duration+overhead) + time.Duration(paced)*(o.Duration/2+overhead)
	}
	return total
}

// progress prints a line for each measurement.
type progress struct {
	*plan
	// left is the estimate for the families that were not finished at since.
	left  time.Duration
	since time.Time
}

func newProgress(p *plan) *progress {
	progress := &progress{plan: p, since: time.Now()}
	for _, g := range p.groups {
		progress.left += p.estimate(g)
	}
	fmt.Fprintf(p.Progress, "Measuring for about %v\n", progress.left.Round(time.Second))
	return progress
}

func (p *progress) finish(family []group) {
	for _, g := range family {
		p.left -= p.estimate(g)
	}
	p.since = time.Now()
}

func (p *progress) failure(t *trial) {
	if t.row.Error != "" {
		p.print(t, nil)
	}
}

func (p *progress) saturated(t *trial) {
	p.print(t, func() string {
		last := t.row.Rounds[len(t.row.Rounds)-1]
		if t.workload.Idle {
			return fmt.Sprintf("%7.0f bytes/connection", last.IdleBytes)
		}
		return fmt.Sprintf("%7.2f µs/request %7.0f requests/s", last.CPU, last.RequestsPerSecond)
	})
}

func (p *progress) paced(t *trial, percent int) {
	p.print(t, func() string {
		rounds := t.row.Loads[slices.Index(t.row.Percents(), percent)].Rounds
		return fmt.Sprintf("%7.0f µs p99 at %d%% load", rounds[len(rounds)-1].P99, percent)
	})
}

func (p *progress) print(t *trial, figures func() string) {
	outcome := "failed: " + t.row.Error
	if t.interrupted {
		return
	} else if t.row.Error == "" {
		outcome = figures()
	}
	left := max(0, p.left-time.Since(p.since)).Round(time.Second)
	fmt.Fprintf(p.Progress, "[%6v left] %-16s %-15s %s\n", left, t.workload.Name, t.gateway.Name, outcome)
}
