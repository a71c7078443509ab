// Package perf measures Sluice beside other gateways. docs/performance.md has
// the method.
package perf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// DefaultRounds is the fewest rounds whose median is fit to publish.
const DefaultRounds = 5

// Options say what to measure, and for how long.
type Options struct {
	// Workloads and Gateways are names. Empty means all.
	Workloads, Gateways []string
	Rounds              int
	// Duration and WarmUp are per gateway and round, in whole seconds.
	Duration, WarmUp time.Duration
	// Sluice is the binary to measure. Empty means to look for it.
	Sluice string
	// Hold asks for a single round of this length, with the gateway's process
	// IDs announced for a profiler.
	Hold     time.Duration
	Progress io.Writer
}

func (o Options) validate() error {
	switch {
	case o.Rounds < 1:
		return errors.New("--rounds must be at least 1")
	case o.Duration <= 0 || o.Duration%time.Second != 0:
		return errors.New("--duration must be a whole number of seconds, at least 1s")
	case o.WarmUp < 0 || o.WarmUp%time.Second != 0:
		return errors.New("--warm-up must be a whole number of seconds")
	case o.Hold < 0 || o.Hold%time.Second != 0:
		return errors.New("--hold must be a whole number of seconds")
	case o.Hold > 0 && (len(o.Workloads) != 1 || len(o.Gateways) != 1):
		return errors.New("--hold needs exactly one workload and one gateway, such as -w http1 -g sluice-local")
	}
	return nil
}

// Run measures, and leaves nothing behind however it ends. A gateway that fails
// does not stop the others: its row has the error, and so does Report.Err.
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
		Machine: report.ThisMachine(p.cpus), Programs: p.programs, Notes: p.notes,
		Rounds: p.Rounds, Seconds: p.Duration.Seconds(), WarmUpSeconds: p.WarmUp.Seconds(),
	}
	progress := newProgress(p)
	for _, group := range p.groups {
		rows, err := interleave(ctx, group, p.Rounds, progress.watch(p.measure))
		if err != nil {
			return nil, err
		}
		result.Workloads = append(result.Workloads, report.Summarize(group.workload, rows))
	}
	return result, nil
}

// measureFunc measures one gateway under one workload, once.
type measureFunc func(context.Context, workload.Workload, server.Gateway) (report.Figures, error)

// interleave gives each gateway one turn a round, starting one further on each
// time, so that a machine that drifts treats them all alike.
func interleave(ctx context.Context, g group, rounds int, measure measureFunc) ([]report.Row, error) {
	rows := make([]report.Row, len(g.gateways))
	for i, gateway := range g.gateways {
		rows[i] = report.Row{Gateway: gateway.Name, Role: gateway.Role}
	}
	for turn := range rounds * len(rows) {
		i := (turn + turn/len(rows)) % len(rows)
		if rows[i].Error != "" {
			continue
		}
		switch figures, err := measure(ctx, g.workload, g.gateways[i]); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			rows[i].Error = err.Error()
		default:
			rows[i].Rounds = append(rows[i].Rounds, figures)
		}
	}
	return rows, nil
}
