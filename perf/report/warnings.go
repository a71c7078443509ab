package report

import (
	"slices"
	"strings"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

const (
	// noisy is how many CPUs other work may use before the report says so.
	noisy = 0.1
	// full is how busy a CPU is that limits the rate.
	full = 0.9
	// wide is the spread that the report warns of.
	wide = 0.25
	// nearlyAll is the share of log lines or of copies that passes without a warning.
	nearlyAll = 0.98
)

// warning is said once, with the rows that it holds for.
type warning struct {
	text  string
	holds func(Row) bool
}

func warnings(w workload.Workload, rows []Row, cpus testbed.CPUs) (notes []string) {
	for _, warning := range slices.Concat(limitWarnings(cpus), figureWarnings(w)) {
		var names []string
		for _, row := range rows {
			if row.Error == "" && warning.holds(row) {
				names = append(names, row.Gateway)
			}
		}
		if len(names) > 0 {
			notes = append(notes, warning.text+": "+strings.Join(names, ", "))
		}
	}
	return notes
}

func limitWarnings(cpus testbed.CPUs) []warning {
	shared := cpus.Load == cpus.Backend
	limitedBy := func(applies bool, busy func(Figures) float64) func(Row) bool {
		return func(r Row) bool {
			hadRoom := r.Median.GatewayBusy < full*float64(len(cpus.Gateways))
			return applies && r.Role != server.Direct && hadRoom && busy(r.Median) > full
		}
	}
	const so = ", so REQ/S is not the capacity of"
	return []warning{
		{"the CPU of load and backend was the limit" + so, limitedBy(shared, func(f Figures) float64 { return f.LoadBusy })},
		{"the load generator was the limit" + so, limitedBy(!shared, func(f Figures) float64 { return f.LoadBusy - f.BackendBusy })},
		{"the backend was the limit" + so, limitedBy(!shared, func(f Figures) float64 { return f.BackendBusy })},
	}
}

func figureWarnings(w workload.Workload) []warning {
	return []warning{
		{"the machine was not quiet; other work used over a tenth of a CPU beside", func(r Row) bool { return r.Median.OthersBusy > noisy }},
		{"the rounds differ by over a quarter in CPU per request for", func(r Row) bool { return r.Spread > wide }},
		{"the generator's own lateness is over half of p99, at half load, for", func(r Row) bool {
			half, _ := r.atHalf()
			return half.Median.Lateness > half.Median.P99/2
		}},
		{"some requests at a fixed rate went unanswered, so latency was higher than shown for", func(r Row) bool {
			return slices.ContainsFunc(r.Loads, func(l Load) bool { return l.unanswered() > 0 })
		}},
		{"connections to the backend were not kept alive by", func(r Row) bool {
			return r.Role != server.Direct && r.Median.BackendConnections > 1+2*float64(w.Concurrency())
		}},
		{"log lines were dropped, which flatters", func(r Row) bool { return w.Has(workload.AccessLog) && r.Median.LogLines < nearlyAll }},
		{"mirrored copies were dropped, which flatters", func(r Row) bool { return w.Has(workload.Mirror) && r.Median.BackendRequests < 1+nearlyAll }},
	}
}

// unanswered is the sum of the rounds.
func (l Load) unanswered() (sum float64) {
	for _, round := range l.Rounds {
		sum += round.Unanswered
	}
	return sum
}
