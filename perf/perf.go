// Package perf measures Sluice beside other gateways. docs/benchmark.md has
// the method.
package perf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/workload"
)

// DefaultRounds is the fewest rounds whose median is fit to publish.
const DefaultRounds = 5

// Options say what to measure, and for how long.
type Options struct {
	// Workloads are names of workloads or of sets. Empty means the default set.
	Workloads []string
	// Own takes the place of Workloads if it has any paths.
	Own workload.Custom
	// Gateways are names. Empty means all.
	Gateways []string
	Rounds   int
	// Duration is for each gateway and round at saturation; a fixed rate gets half of it.
	// WarmUp is for each gateway, once.
	Duration, WarmUp time.Duration
	// Loads are the fixed rates of every workload, in percent of the best peer's capacity.
	// Half is always one. Empty leaves the choice to the workload.
	Loads []int
	// CPUOnly leaves out the fixed rates.
	CPUOnly bool
	// Cores is how many CPUs the gateway has. Zero means one.
	Cores int
	// Congestion names TCP's algorithm. Empty means the machine's.
	Congestion string
	// External has wrk and h2load make the saturating load, where they can.
	External bool
	// Sluice is the binary to measure. Empty means to look for it.
	Sluice string
	// Baseline, unless empty, is a second binary to compare it with.
	Baseline string
	// Hold asks for a single round of this length, with the gateway's process
	// IDs announced for a profiler.
	Hold     time.Duration
	Progress io.Writer
}

const shortest = 100 * time.Millisecond

func (o Options) validate() error {
	own := len(o.Own.Paths) > 0
	switch {
	case o.Rounds < 1:
		return errors.New("--rounds must be at least 1")
	case o.Duration < shortest:
		return fmt.Errorf("--duration must be at least %v", shortest)
	case o.WarmUp < 0 || o.Hold < 0 || o.Cores < 0:
		return errors.New("--warm-up, --hold and --cores cannot be negative")
	case o.External && (o.Duration%time.Second != 0 || o.Hold%time.Second != 0):
		return errors.New("with --external-load, --duration and --hold must be whole seconds")
	case slices.ContainsFunc(o.Loads, func(percent int) bool { return percent < 1 || percent > 200 }):
		return errors.New("--loads are percentages from 1 to 200")
	case own && len(o.Workloads) > 0:
		return errors.New("--filename is a workload of its own: leave out --workloads")
	case !own && (o.Own.URL != "" || o.Own.Method != "" || len(o.Own.Headers)+o.Own.Connections+o.Own.Streams != 0):
		return errors.New("--url, --method, --header, --connections and --streams need --filename")
	}
	return nil
}

// Run measures, and leaves nothing behind however it ends. A gateway that fails
// does not stop the others: its row has the error, and so does Report.Err.
// A run that is cut short returns the workloads that it finished, with the error.
// The program must have called load.Main.
func Run(ctx context.Context, options Options) (*report.Report, error) {
	p, err := newPlan(options)
	if err != nil {
		return nil, err
	}
	for _, note := range p.notes {
		fmt.Fprintln(p.Progress, "Note:", note)
	}
	result := &report.Report{
		Machine: report.ThisMachine(p.cpus, p.Congestion), Programs: p.programs, Notes: p.notes,
		Rounds: p.Rounds, Seconds: p.Duration.Seconds(), WarmUpSeconds: p.WarmUp.Seconds(),
	}
	progress := newProgress(p)
	for _, family := range p.families() {
		outcomes, err := p.contest(ctx, family, progress)
		if result.Workloads = append(result.Workloads, outcomes...); err != nil {
			result.Notes = append(result.Notes, "the run ended early: "+err.Error())
			return result, err
		}
	}
	return result, nil
}
