package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// grid is a table as text, for the terminal and the page alike.
type grid struct {
	Title string
	Head  []string
	Rows  [][]string
}

func newGrid(title, head string) grid { return grid{Title: title, Head: strings.Split(head, "|")} }

// add fills the rest of a short row with dashes.
func (g *grid) add(cells ...string) {
	g.Rows = append(g.Rows, append(cells, slices.Repeat([]string{"-"}, len(g.Head)-len(cells))...))
}

func withRows(grids ...grid) []grid {
	return slices.DeleteFunc(grids, func(g grid) bool { return len(g.Rows) == 0 })
}

// facts are the conditions of the run, each with its label.
func (r *Report) facts() [][2]string {
	m := r.Machine
	gateway := m.Pinning.Gateways
	if gateway == nil {
		gateway = []int{m.Pinning.Gateway}
	}
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(r.Programs)) {
		versions = append(versions, name+" "+r.Programs[name].Version)
	}
	return [][2]string{
		{"Machine", fmt.Sprintf("%s, %d CPUs, %d MiB, Linux %s, TCP %s", m.Processor, m.CPUs, m.MemoryMiB, m.Kernel, m.Congestion)},
		{"CPUs", fmt.Sprintf("gateway on %s, load on %d, backend on %d", strings.Trim(fmt.Sprint(gateway), "[]"), m.Pinning.Load, m.Pinning.Backend)},
		{"Programs", strings.Join(versions, ", ")},
		{"Rounds", fmt.Sprintf("medians of up to %d, each %gs, after %gs of warm-up; times in µs", r.Rounds, r.Seconds, r.WarmUpSeconds)},
	}
}

func (r *Report) overview() []grid {
	verdicts := newGrid("Against the best peer: its figure over Sluice's, with ~ where their rounds overlap", "WORKLOAD|GATEWAY|VERDICT|BEST PEER|CPU/REQ|P99 AT HALF|TARGETS")
	costs := newGrid("What each addition costs, in CPU per request", "WORKLOAD|GATEWAY|OVER|COST|SHARE|ROUNDS")
	changes := newGrid("Change from the baseline, in CPU per request", "WORKLOAD|GATEWAY|CHANGE|SHARE|ROUNDS")
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			if cells := w.verdictCells(row); cells != nil {
				verdicts.add(append([]string{w.Name, row.Gateway}, cells...)...)
			}
			if row.Cost != nil {
				costs.add(append([]string{w.Name, row.Gateway, w.Over}, row.Cost.cells()...)...)
			}
			if row.Change != nil {
				changes.add(append([]string{w.Name, row.Gateway}, row.Change.cells()...)...)
			}
		}
	}
	return withRows(verdicts, costs, changes)
}

func (w Workload) verdictCells(row Row) []string {
	targets := w.targetsOf(row.Gateway)
	switch i := slices.IndexFunc(w.Verdicts, func(v Verdict) bool { return v.Gateway == row.Gateway }); {
	case row.Error != "":
		return []string{"FAILED"}
	case i >= 0:
		v := w.Verdicts[i]
		return []string{v.outcome(), v.Peer, v.CPU.String(), v.P99.String(), cmp.Or(targets, "-")}
	case targets != "":
		return []string{"-", "-", "-", "-", targets}
	}
	return nil
}

func (w Workload) targetsOf(gateway string) (outcome string) {
	for _, c := range w.Comparisons {
		if c.Gateway == gateway && !c.Met {
			return "MISSED"
		} else if c.Gateway == gateway {
			outcome = "met"
		}
	}
	return outcome
}

func (d Difference) cells() []string {
	return []string{fmt.Sprintf("%+.2f", d.Median), fmt.Sprintf("%+.1f%%", 100*d.Share), fmt.Sprintf("%+.2f to %+.2f", d.Least, d.Most)}
}

func (w Workload) grids() []grid {
	saturated := newGrid("At saturation", "GATEWAY|CPU/REQ|SPREAD|MACHINE/REQ|REQ/S|BUSY|LOAD BUSY|P50|P99|MEMORY|EBPF")
	if w.Idle {
		saturated = newGrid("Idle", "GATEWAY|BYTES/CONNECTION|MEMORY")
	}
	paced := newGrid("At fixed rates", "GATEWAY|LOAD|REQ/S|P50|P90|P99|P99.9|P99 SPREAD|LATENESS|UNANSWERED")
	for _, row := range w.Rows {
		saturated.add(append([]string{row.Gateway}, row.cells(w.Idle)...)...)
	}
	for _, percent := range w.percents() {
		for _, row := range w.Rows {
			if i := slices.Index(row.Percents(), percent); i >= 0 && row.Error == "" {
				paced.add(append([]string{row.Gateway}, row.Loads[i].cells()...)...)
			}
		}
	}
	return withRows(saturated, paced)
}

func (w Workload) percents() (all []int) {
	for _, row := range w.Rows {
		all = append(all, row.Percents()...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (r Row) cells(idle bool) []string {
	m := r.Median
	memory := orDash("%.1f MiB", m.MemoryBytes/(1<<20))
	switch {
	case r.Error != "":
		return []string{"failed"}
	case idle:
		return []string{whole(m.IdleBytes), memory}
	}
	return []string{
		orDash("%.2f", m.CPU), orDash("%.1f%%", 100*r.Spread), fmt.Sprintf("%.2f", m.MachineCPU), whole(m.RequestsPerSecond),
		orDash("%.0f%%", 100*m.GatewayBusy), percent(m.LoadBusy), orDash("%.0f", m.P50), orDash("%.0f", m.P99), memory, r.ebpf(),
	}
}

func (l Load) cells() []string {
	m := l.Median
	return []string{
		fmt.Sprintf("%d%%", l.Percent), whole(l.Rate), whole(m.P50), whole(m.P90), whole(m.P99), whole(m.P999),
		orDash("%.0f%%", 100*l.Spread), whole(m.Lateness), whole(l.unanswered()),
	}
}

func whole(value float64) string   { return fmt.Sprintf("%.0f", value) }
func percent(share float64) string { return whole(100*share) + "%" }

func orDash(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}

func (r Row) ebpf() string {
	if !r.Role.Sluice() {
		return "-"
	}
	steering, fastPath := "not steered", "no fast path"
	if r.Median.SteeredConnections > 0 {
		steering = "steered"
	}
	if r.Median.FastPathBytes > 0 {
		fastPath = fmt.Sprintf("fast path %.0f B/req", r.Median.FastPathBytes)
	}
	return steering + ", " + fastPath
}
