//go:build e2e

package host

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

// A gauge is a resource whose level may rise by a tenth, plus slack for its noise.
type gauge struct {
	name    string
	slack   float64
	read    func() float64
	samples []float64
}

func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(rig.Scale("10s", cmp.Or(os.Getenv("SLUICE_STRESS_SOAK"), "20m")))
	rig.Must(t, err)
	withoutBPFTooInFull(t, func(t *testing.T, s scene) {
		c, memory, options := newChurn(s), newKernelMemory(s), s.options()
		options.Wrap = memory.wrap
		sluice := s.Serve(options)
		run := s.start(slices.Concat(c.target.Mix(streamRounds), aborting(c.target))...)
		s.awaitTraffic(sluice)
		gauges := gaugesOf(t, sluice, memory)
		for end := time.Now().Add(length); time.Now().Before(end) || len(gauges[0].samples) < 12; {
			c.run(max(length/400, 5*changeInterval))
			for _, g := range gauges {
				g.samples = append(g.samples, g.read())
			}
		}
		rig.Eventually(t, c.applied)
		result := s.finish(run)
		aborted := len(result.Where(func(o load.Outcome) bool { return o.Aborted }))
		rig.Must(t, atLeast("aborted requests", aborted, 1))
		rig.Report(t, "%v length=%v aborted=%d changes=%d backends=%d %s", result, length, aborted, c.step, c.rolled, levels(t, gauges))
		rig.Eventually(t, func() error {
			if open := sluice.Metric("sluice_connections_open"); open > 0 {
				return fmt.Errorf("%v connections are still open", open)
			}
			return nil
		})
		sluice.Stop()
	})
}

func aborting(target load.Target) (flows []load.Flow) {
	for _, f := range target.Mix(0) {
		if f.Rounds == 0 {
			f.Name, f.Abort, f.Hold, f.Clients, f.Rate = f.Name+"-aborted", true, 30*time.Millisecond, 1, 3
			flows = append(flows, f)
		}
	}
	return flows
}

func gaugesOf(t *testing.T, sluice *rig.Sluice, memory kernelMemory) []*gauge {
	metric := func(name string, unit float64) func() float64 {
		return func() float64 { return sluice.Metric(name) / unit }
	}
	return []*gauge{
		{name: "resident-KiB", slack: 4096, read: metric("process_resident_memory_bytes", 1024)},
		{name: "heap-goal-KiB", slack: 2048, read: metric("go_memstats_next_gc_bytes", 1024)},
		{name: "goroutines", slack: 8, read: metric("go_goroutines", 1)},
		{name: "descriptors", slack: 30, read: metric("process_open_fds", 1)},
		{name: "map-entries", slack: 15, read: func() float64 { return float64(mapEntries(t, sluice.Pid)) }},
		{name: "kernel-KiB", slack: 2048, read: func() float64 { return memory.bytes() / 1024 }},
	}
}

// levels takes the first quarter for warm-up, and compares the second with the last.
func levels(t *testing.T, gauges []*gauge) string {
	var figures []string
	for _, g := range gauges {
		quarter := len(g.samples) / 4
		warm, end := median(g.samples[quarter:2*quarter]), median(g.samples[3*quarter:])
		figures = append(figures, fmt.Sprintf("%s=%.0f>%.0f", g.name, warm, end))
		// The short form ends before everything is warm, so it finds only gross leaks.
		if end > warm*1.1+g.slack*rig.Scale(4.0, 1.0) {
			t.Errorf("%s grew from %.0f to %.0f: %.0f", g.name, warm, end, g.samples)
		}
	}
	return strings.Join(figures, " ")
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
