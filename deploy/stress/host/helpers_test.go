//go:build e2e

package host

import (
	"fmt"
	"testing"

	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

// A scene is a rig in which Sluice either has eBPF or lacks the privileges for it.
type scene struct {
	*rig.Rig
	t   *testing.T
	bpf bool
}

// withAndWithoutBPF runs a scenario twice at once. Scenarios mostly wait, so all overlap.
func withAndWithoutBPF(t *testing.T, scenario func(*testing.T, scene)) {
	inModes(t, scenario, "ebpf", "plain")
}

// withoutBPFTooInFull is for scenarios that do not turn on how ports are taken.
func withoutBPFTooInFull(t *testing.T, scenario func(*testing.T, scene)) {
	inModes(t, scenario, rig.Scale([]string{"ebpf"}, []string{"ebpf", "plain"})...)
}

func inModes(t *testing.T, scenario func(*testing.T, scene), modes ...string) {
	t.Parallel()
	for _, name := range modes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.Run(t, func(r *rig.Rig) { scenario(t, scene{r, t, name == "ebpf"}) })
		})
	}
}

func (s scene) options(args ...string) rig.Options { return rig.Options{NoBPF: !s.bpf, Args: args} }

func (s scene) serve(args ...string) *rig.Sluice { return s.Serve(s.options(args...)) }

// oneBackend sets up the site with a healthy backend.
func (s scene) oneBackend() load.Target {
	s.Backend("127.0.1.1")
	return s.Site("127.0.1.1")
}

// start begins a load that ends with the test at the latest.
func (s scene) start(flows ...load.Flow) *load.Run {
	run := load.Start(1, flows...)
	s.t.Cleanup(func() { run.Stop() })
	return run
}

// awaitRequests lets a load go on for so many more answers.
func (s scene) awaitRequests(run *load.Run, count int) {
	s.t.Helper()
	answered := func() int { return len(run.SoFar().Where(func(o load.Outcome) bool { return o.Err == nil })) }
	goal := answered() + count
	rig.Eventually(s.t, func() error { return atLeast("answered requests", answered(), goal) })
}

// awaitTraffic waits until a process has served requests, through eBPF if it has that.
func (s scene) awaitTraffic(sluice *rig.Sluice) {
	s.t.Helper()
	series := []string{"sluice_requests_total"}
	if s.bpf {
		series = append(series, "sluice_steered_connections_total",
			`sluice_fast_path_bytes_total{direction="to_backend"}`, `sluice_fast_path_bytes_total{direction="from_backend"}`)
	}
	for _, name := range series {
		rig.Eventually(s.t, func() error { return atLeast(name, int(sluice.Metric(name)), 20) })
	}
}

// finish ends a load that must have lost nothing.
func (s scene) finish(run *load.Run) load.Result {
	s.t.Helper()
	result := run.Stop()
	rig.Must(s.t, result.Check(s.Ledger))
	return result
}

func atLeast(what string, got, want int) error {
	if got < want {
		return fmt.Errorf("%s: %d, want at least %d", what, got, want)
	}
	return nil
}
