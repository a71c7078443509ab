package report

import (
	"fmt"
	"math"
	"strings"

	"sluice.dev/sluice/perf/workload"
)

// Verdict says whether Sluice is behind the peer that needs the least CPU per
// request: in that figure, or in p99 at half of that peer's capacity.
type Verdict struct {
	Gateway string  `json:"gateway"`
	Peer    string  `json:"peer"`
	CPU     Margin  `json:"cpu"`
	P99     *Margin `json:"p99,omitempty"`
	Behind  bool    `json:"behind"`
}

// Margin is the peer's figure divided by Sluice's.
type Margin struct {
	Ratio float64 `json:"ratio"`
	// Overlaps is set when the rounds of the two do, so that another run may disagree.
	Overlaps bool `json:"overlaps"`
}

func judge(rows []Row) (verdicts []Verdict) {
	peer, found := bestPeer(rows, workload.Target{Metric: workload.CPU})
	for _, row := range rows {
		if !found || !row.judged() {
			continue
		}
		v := Verdict{Gateway: row.Gateway, Peer: peer.Gateway, CPU: margin(peer.cpus(), row.cpus())}
		theirs, _ := peer.atHalf()
		if ours, _ := row.atHalf(); min(theirs.Median.P99, ours.Median.P99) > 0 {
			v.P99 = new(margin(theirs.p99s(), ours.p99s()))
		}
		v.Behind = len(v.losses()) > 0
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func margin(peer, sluice []float64) Margin {
	return Margin{Ratio: median(peer) / median(sluice), Overlaps: overlap(peer, sluice)}
}

func (v Verdict) losses() (losses []string) {
	if v.CPU.Ratio < 1 {
		losses = append(losses, "CPU")
	}
	if v.P99 != nil && v.P99.Ratio < 1 {
		losses = append(losses, "p99")
	}
	return losses
}

func (v Verdict) outcome() string {
	switch {
	case v.Behind:
		return "BEHIND in " + strings.Join(v.losses(), " and ")
	case v.P99 == nil:
		return "not behind in CPU"
	}
	return "not behind"
}

func (m *Margin) String() string {
	switch {
	case m == nil:
		return "-"
	case m.Overlaps:
		return "~" + times(m.Ratio)
	}
	return times(m.Ratio)
}

// times rounds a ratio down, so that it never seems to reach a target that it missed.
func times(ratio float64) string { return fmt.Sprintf("%.2f×", math.Floor(ratio*100+1e-9)/100) }

var metricNames = map[workload.Metric]string{
	workload.CPU:        "CPU per request",
	workload.P50:        "median latency",
	workload.P99:        "p99 latency",
	workload.IdleMemory: "bytes per idle connection",
}

func (c Comparison) String() string {
	verdict := "MISSED"
	if c.Met {
		verdict = "met"
	}
	return fmt.Sprintf("%s: %s over %s in %s (target %.2f×, %s)", c.Gateway, times(c.Ratio), c.Peer, metricNames[c.Metric], c.Target, verdict)
}
