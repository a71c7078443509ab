package report

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// Summarize works out the medians, comparisons and warnings from the rows' rounds.
func Summarize(w workload.Workload, rows []Row, cpus testbed.CPUs) Workload {
	summary := Workload{Name: w.Name, Description: w.Description, Idle: w.Idle, Rows: slices.Clone(rows)}
	for i := range summary.Rows {
		if row := &summary.Rows[i]; row.Error == "" {
			row.Median, row.Spread = medians(row.Rounds), spread(row.cpus())
		}
	}
	for _, target := range w.Targets {
		summary.Comparisons = append(summary.Comparisons, compare(summary.Rows, target)...)
	}
	if !w.Idle {
		summary.Verdicts, summary.Notes = judge(summary.Rows), warnings(w, summary.Rows, cpus)
		summary.compareWithBaseline()
	}
	return summary
}

func (w *Workload) compareWithBaseline() {
	for i, row := range w.Rows {
		if before := slices.IndexFunc(w.Rows, func(r Row) bool { return r.Baseline && r.Role == row.Role }); before >= 0 && before != i {
			w.Rows[i].Change = difference(row, w.Rows[before])
		}
	}
}

// PriceOver gives each row its cost over the same gateway under another workload.
func (w *Workload) PriceOver(base Workload) {
	w.Over = base.Name
	for i, row := range w.Rows {
		if plain := slices.IndexFunc(base.Rows, func(r Row) bool { return r.Gateway == row.Gateway }); plain >= 0 {
			w.Rows[i].Cost = difference(row, base.Rows[plain])
		}
	}
}

// judged reports whether the row is of the sluice under test, and has figures.
func (r Row) judged() bool { return r.Role.Sluice() && !r.Baseline && r.Error == "" }

func compare(rows []Row, target workload.Target) (comparisons []Comparison) {
	peer, found := bestPeer(rows, target)
	rival, figure := peer.Gateway, peer.Median.of(target.Metric)
	if target.Limit > 0 {
		rival, figure, found = fmt.Sprintf("a limit of %g", target.Limit), target.Limit, true
	}
	goals := map[server.Role]float64{server.Local: target.Local, server.Remote: target.Remote}
	for _, row := range rows {
		if own := row.Median.of(target.Metric); found && row.judged() && own > 0 {
			comparisons = append(comparisons, Comparison{
				Gateway: row.Gateway, Peer: rival, Metric: target.Metric,
				Ratio: figure / own, Target: goals[row.Role], Met: figure/own >= goals[row.Role],
			})
		}
	}
	return comparisons
}

// bestPeer finds none if a candidate failed, since that one might have been the best.
func bestPeer(rows []Row, target workload.Target) (best Row, found bool) {
	for _, row := range rows {
		if row.Role != server.Peer || target.Peer != "" && target.Peer != row.Gateway {
			continue
		}
		if row.Error != "" {
			return Row{}, false
		}
		if !found || row.Median.of(target.Metric) < best.Median.of(target.Metric) {
			best, found = row, true
		}
	}
	return best, found
}

func (f Figures) of(metric workload.Metric) float64 {
	return map[workload.Metric]float64{
		workload.CPU: f.CPU, workload.P50: f.P50, workload.P99: f.P99, workload.IdleMemory: max(1, f.IdleBytes),
	}[metric]
}
