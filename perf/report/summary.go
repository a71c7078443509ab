package report

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// noisy is how many CPUs other work may use before the report says so.
const noisy = 0.1

// Summarize works out the medians and comparisons from the rows' rounds.
func Summarize(w workload.Workload, rows []Row) Workload {
	summary := Workload{Name: w.Name, Description: w.Description, Rows: slices.Clone(rows)}
	others := 0.0
	for i := range summary.Rows {
		if row := &summary.Rows[i]; row.Error == "" {
			row.Median = medians(row.Rounds)
			row.Spread = spread(column(row.Rounds, func(f Figures) float64 { return f.CPU }))
			others = max(others, row.Median.OthersBusy)
		}
	}
	if others > noisy {
		summary.Notes = append(summary.Notes, fmt.Sprintf("the machine was not quiet: other work used up to %.0f%% of a CPU", 100*others))
	}
	for _, target := range w.Targets {
		summary.Comparisons = append(summary.Comparisons, compare(summary.Rows, target)...)
	}
	return summary
}

func compare(rows []Row, target workload.Target) (comparisons []Comparison) {
	peer, found := bestPeer(rows, target)
	goals := map[server.Role]float64{server.Local: target.Local, server.Remote: target.Remote}
	for _, row := range rows {
		if !found || row.Role == server.Peer || row.Error != "" {
			continue
		}
		ratio := peer.Median.of(target.Metric) / row.Median.of(target.Metric)
		comparisons = append(comparisons, Comparison{
			Gateway: row.Gateway, Peer: peer.Gateway, Metric: target.Metric,
			Ratio: ratio, Target: goals[row.Role], Met: ratio >= goals[row.Role],
		})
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
	return map[workload.Metric]float64{workload.CPU: f.CPU, workload.P50: f.P50, workload.P99: f.P99}[metric]
}

func (f *Figures) fields() []*float64 {
	return []*float64{
		&f.CPU, &f.MachineCPU, &f.RequestsPerSecond, &f.P50, &f.P99, &f.GatewayBusy, &f.LoadBusy,
		&f.OthersBusy, &f.BackendConnections, &f.FastPathBytes, &f.SteeredConnections,
	}
}

// medians takes the median of each figure on its own.
func medians(rounds []Figures) (result Figures) {
	for i, field := range result.fields() {
		*field = median(column(rounds, func(f Figures) float64 { return *f.fields()[i] }))
	}
	return result
}

func column(rounds []Figures, figure func(Figures) float64) []float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		values[i] = figure(round)
	}
	return values
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func spread(values []float64) float64 {
	return (slices.Max(values) - slices.Min(values)) / median(values)
}
