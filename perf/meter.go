package perf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// leadIn fills the gateway's pools and caches again after the others' turns.
const leadIn = 80 * time.Millisecond

// counts are read before and after a round, outside the time whose CPU is measured.
type counts struct {
	backendConnections, backendRequests int64
	// logLines are those since the last reading.
	logLines int64
	sluice   server.Counters
}

// saturate adds a round to the row.
func (t *trial) saturate(ctx context.Context) error {
	before, err := t.count(ctx)
	if err := errors.Join(err, t.announce()); err != nil {
		return err
	}
	result, err := t.timeLoad(ctx)
	if err != nil {
		return err
	}
	after, err := t.count(ctx)
	if err := errors.Join(err, result.Check(t.workload.ResponseSize)); err != nil {
		return err
	}
	figures := figuresOf(result, before, after)
	t.row.Rounds = append(t.row.Rounds, figures)
	return errors.Join(checkFastPath(t.gateway.Role, t.workload, before.sluice, after.sluice), checkSideWork(t.workload, figures))
}

func (t *trial) timeLoad(ctx context.Context) (load.Result, error) {
	generator, job, meters := t.saturator(t.workload), load.Job{Duration: t.Duration, LeadIn: leadIn}, t.bed.Meters()
	if generator.Name == load.BuiltIn.Name {
		return t.sendLoad(ctx, generator, job) // which reads the meters itself, once it is connected
	}
	before, beforeErr := meters.Usage()
	result, err := t.sendLoad(ctx, generator, job)
	after, afterErr := meters.Usage()
	memory, memoryErr := meters.Memory()
	result.Usage, result.Memory = after.Since(before), memory
	return result, errors.Join(err, beforeErr, afterErr, memoryErr)
}

// pace adds a round at a fixed rate to the row.
func (t *trial) pace(ctx context.Context, percent int, rate float64) error {
	result, err := t.sendLoad(ctx, load.BuiltIn, load.Job{Duration: t.Duration / 2, LeadIn: leadIn, Rate: rate})
	if err != nil {
		return fmt.Errorf("at %.0f requests/s: %w", rate, err)
	}
	t.row.AddLatency(percent, rate, latencyOf(result))
	return nil
}

func (t *trial) count(ctx context.Context) (c counts, err error) {
	var errs [4]error
	c.backendConnections, errs[0] = t.backendProcess.Accepted()
	if !t.workload.Echoes() {
		c.backendRequests, errs[1] = t.countBackendRequests(ctx)
	}
	if t.gateway.Role.Sluice() {
		c.sluice, errs[2] = t.countSluice(ctx)
	}
	if t.workload.Has(workload.AccessLog) {
		_ = sleep(ctx, logLag) // an interrupt fails the load
		c.logLines, errs[3] = takeLines(t.setup("gateway", t.gateway.Name).LogFile())
	}
	return c, errors.Join(errs[:]...)
}

// logLag is how long a gateway has to write out the lines that it holds.
const logLag = 150 * time.Millisecond

func (t *trial) countBackendRequests(ctx context.Context) (int64, error) {
	page, err := getPage(ctx, t.bed.Backend, server.EchoAddress, "/status")
	if err != nil {
		return 0, err
	}
	return server.ParseRequests(string(page))
}

func (t *trial) countSluice(ctx context.Context) (server.Counters, error) {
	page, err := getPage(ctx, t.bed.Gateway, server.AdminAddress, "/metrics")
	if err != nil {
		return server.Counters{}, err
	}
	return server.ParseCounters(bytes.NewReader(page))
}

func figuresOf(result load.Result, before, after counts) report.Figures {
	requests, all, elapsed := float64(result.Requests), float64(result.Requests+result.Untimed), micros(result.Elapsed)
	gateway, client, backend := micros(result.Usage.Gateway), micros(result.Usage.Client), micros(result.Usage.Backend)
	machine := micros(result.Usage.Machine)
	return report.Figures{
		CPU:                gateway / requests,
		MachineCPU:         machine / requests,
		RequestsPerSecond:  requests / result.Elapsed.Seconds(),
		P50:                micros(result.P50),
		P99:                micros(result.P99),
		GatewayBusy:        gateway / elapsed,
		LoadBusy:           (client + backend) / elapsed,
		BackendBusy:        backend / elapsed,
		OthersBusy:         max(0, machine-gateway-client-backend) / elapsed,
		MemoryBytes:        float64(result.Memory),
		IdleBytes:          float64(result.Growth) / requests,
		BackendConnections: float64(after.backendConnections - before.backendConnections),
		BackendRequests:    float64(after.backendRequests-before.backendRequests) / all,
		LogLines:           float64(after.logLines) / all,
		FastPathBytes:      float64(after.sluice.FastPathBytes-before.sluice.FastPathBytes) / all,
		SteeredConnections: float64(after.sluice.SteeredConnections),
	}
}

func latencyOf(result load.Result) report.Latency {
	at := func(i int) float64 { return micros(result.Latencies[i]) }
	return report.Latency{
		P50: at(0), P75: at(1), P90: at(2), P95: at(3), P99: at(4), P995: at(5), P999: at(6),
		Lateness: micros(result.Lateness), Unanswered: float64(result.Unanswered), Answered: float64(result.Requests),
		CPU: micros(result.Usage.Gateway) / float64(max(1, result.Requests)),
	}
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// checkFastPath fails a row that is not what its name says. Where the load
// leaves the fast path by design, any bytes since Sluice started show that it is on.
// Only requests take it, and a user's routes may have their reasons not to.
func checkFastPath(role server.Role, w workload.Workload, before, after server.Counters) error {
	carried := after.FastPathBytes - before.FastPathBytes
	if w.Unmapped {
		carried = after.FastPathBytes
	}
	switch {
	case role == server.Local && carried == 0 && !w.Layer4() && !w.Echoes() && w.Own == nil:
		return errors.New("the fast path did not run: sluice_fast_path_bytes_total stood still")
	case role == server.Remote && after.FastPathBytes > 0:
		return fmt.Errorf("the fast path is off, yet it carried %d bytes", after.FastPathBytes)
	}
	return nil
}
