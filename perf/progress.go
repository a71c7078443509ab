package perf

import (
	"context"
	"fmt"
	"io"
	"time"

	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// progress prints a line for each measurement.
type progress struct {
	out         io.Writer
	done, total int
}

func newProgress(p *plan) *progress {
	total := 0
	for _, group := range p.groups {
		total += p.Rounds * len(group.gateways)
	}
	fmt.Fprintf(p.Progress, "Measuring for about %v\n", time.Duration(total)*(p.WarmUp+p.Duration))
	return &progress{out: p.Progress, total: total}
}

func (p *progress) watch(measure measureFunc) measureFunc {
	return func(ctx context.Context, w workload.Workload, gateway server.Gateway) (report.Figures, error) {
		figures, err := measure(ctx, w, gateway)
		outcome := fmt.Sprintf("%7.2f µs/request %7.0f requests/s", figures.CPU, figures.RequestsPerSecond)
		if err != nil {
			outcome = "failed: " + err.Error()
		}
		if p.done++; ctx.Err() == nil {
			fmt.Fprintf(p.out, "[%3d/%d] %-9s %-14s %s\n", p.done, p.total, w.Name, gateway.Name, outcome)
		}
		return figures, err
	}
}
