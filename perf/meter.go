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
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// reading is the state of every meter at one moment.
type reading struct {
	// These are CPU times.
	gateway, client, backend, machine time.Duration
	backendConnections                int64
	sluice                            server.Counters
}

// timeLoad takes the measurement. Sluice's metrics are fetched outside the
// readings of CPU time, as no peer is asked for any.
func (t *trial) timeLoad(ctx context.Context) (report.Figures, error) {
	var before, after reading
	if err := errors.Join(t.readCounters(ctx, &before), t.readMeters(&before)); err != nil {
		return report.Figures{}, err
	}
	result, err := t.sendLoad(ctx, t.Duration)
	if err != nil {
		return report.Figures{}, err
	}
	if err := errors.Join(t.readMeters(&after), t.readCounters(ctx, &after)); err != nil {
		return report.Figures{}, err
	}
	return figuresOf(result, before, after), checkFastPath(t.gateway.Role, t.workload, before.sluice, after.sluice)
}

func (t *trial) readMeters(r *reading) error {
	var errs [5]error
	r.backendConnections, errs[0] = t.backendProcess.Accepted()
	r.gateway, errs[1] = t.bed.Gateway.CPUTime()
	r.client, errs[2] = t.bed.Client.CPUTime()
	r.backend, errs[3] = t.bed.Backend.CPUTime()
	r.machine, errs[4] = testbed.MachineCPUTime()
	return errors.Join(errs[:]...)
}

func (t *trial) readCounters(ctx context.Context, r *reading) error {
	if t.gateway.Role == server.Peer {
		return nil
	}
	metrics, err := askAdmin(ctx, t.bed.Gateway, "/metrics")
	if err == nil {
		r.sluice, err = server.ParseCounters(bytes.NewReader(metrics))
	}
	return err
}

func figuresOf(result load.Result, before, after reading) report.Figures {
	requests, elapsed := float64(result.Requests), micros(result.Elapsed)
	gateway := micros(after.gateway - before.gateway)
	loadAndBackend := micros(after.client - before.client + after.backend - before.backend)
	machine := micros(after.machine - before.machine)
	return report.Figures{
		CPU:                gateway / requests,
		MachineCPU:         machine / requests,
		RequestsPerSecond:  requests / result.Elapsed.Seconds(),
		P50:                micros(result.P50),
		P99:                micros(result.P99),
		GatewayBusy:        gateway / elapsed,
		LoadBusy:           loadAndBackend / elapsed,
		OthersBusy:         max(0, machine-gateway-loadAndBackend) / elapsed,
		BackendConnections: float64(after.backendConnections - before.backendConnections),
		FastPathBytes:      float64(after.sluice.FastPathBytes-before.sluice.FastPathBytes) / requests,
		SteeredConnections: float64(after.sluice.SteeredConnections),
	}
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// checkFastPath fails a row that is not what its name says. Where the load
// leaves the fast path by design, any bytes since Sluice started show that it is on.
// A TCP route never takes it.
func checkFastPath(role server.Role, w workload.Workload, before, after server.Counters) error {
	carried := after.FastPathBytes - before.FastPathBytes
	if w.Unmapped {
		carried = after.FastPathBytes
	}
	switch {
	case role == server.Local && carried == 0 && w.Protocol != workload.TCP:
		return errors.New("the fast path did not run: sluice_fast_path_bytes_total stood still")
	case role == server.Remote && after.FastPathBytes > 0:
		return fmt.Errorf("the fast path is off, yet it carried %d bytes", after.FastPathBytes)
	}
	return nil
}
