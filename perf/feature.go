package perf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/workload"
)

// The checks here show that what a workload prices is in force.

func (c checker) checkFeature(ctx context.Context) error {
	switch c.workload.Feature {
	case workload.Weights:
		return c.checkWeights(ctx)
	case workload.Filters:
		header, err := c.inspect(ctx, c.workload.Requests[0])
		if err == nil && header.Get("X-Served-By") == "" {
			err = errors.New("the response lacks the header that a filter sets")
		}
		return err
	}
	return nil
}

// checkWeights allows for a gateway that draws at random, and for the load's share of the turns.
func (c checker) checkWeights(ctx context.Context) error {
	const most = 300
	seen := map[string]bool{}
	for range most {
		header, err := c.inspect(ctx, c.workload.Requests[0])
		if seen[header.Get("Seen-Backend")] = true; err != nil || len(seen) == 2 {
			return err
		}
	}
	return fmt.Errorf("%d requests all reached one backend", most)
}

// checkRefusal starts the same gateway with one value of its guard changed, and expects
// it to refuse. The guard that is timed cannot be made to: its limits are out of reach.
func (t *trial) checkRefusal(ctx context.Context) (err error) {
	twin := &trial{plan: t.plan, workload: t.workload, gateway: t.gateway}
	twin.workload.Refusing = true
	defer func() { err = errors.Join(err, twin.close()) }()
	if err := twin.startServers(ctx); err != nil {
		return err
	}
	c := twin.checker()
	defer c.client.CloseIdleConnections()
	if err := c.checkRefusal(ctx); err != nil {
		return fmt.Errorf("the guard is not in force: %w", err)
	}
	return nil
}

func (c checker) checkRefusal(ctx context.Context) (err error) {
	request := c.workload.Requests[0]
	if c.workload.Has(workload.BodyLimit) {
		request.Method, request.Body = http.MethodPost, "too long"
	}
	for range 10 { // a rate limit lets the first through
		if _, err = c.send(ctx, request, workload.Host, c.workload.Refusal()); err == nil {
			break
		}
	}
	return err
}

// checkSideWork fails a round in which the gateway saved itself most of the work that
// is being priced. The report warns of a smaller shortfall.
func checkSideWork(w workload.Workload, f report.Figures) error {
	switch {
	case w.Has(workload.AccessLog) && f.LogLines < 0.5:
		return fmt.Errorf("the access log has %.2f lines for each request", f.LogLines)
	case w.CallsTwice() && f.BackendRequests < 1.5:
		return fmt.Errorf("the backend had %.2f requests for each of the client's, want 2", f.BackendRequests)
	}
	return nil
}

// takeLines counts a log's lines and empties it, so that a long run does not fill the disk.
func takeLines(path string) (int64, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var lines lineCount
	_, err = io.Copy(&lines, file)
	return int64(lines), errors.Join(err, file.Truncate(0))
}

type lineCount int64

func (n *lineCount) Write(p []byte) (int, error) {
	*n += lineCount(bytes.Count(p, []byte("\n")))
	return len(p), nil
}
