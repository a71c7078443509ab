//go:build e2e

package host

import (
	"fmt"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

// An outage lasts from a kill until something serves again.
type outage struct{ from, to time.Time }

// checkOutages excuses the requests that were in flight during one. An idle client may also
// learn only from its next request that its connection has gone; no backend sees that one.
func checkOutages(t *testing.T, s scene, result load.Result, outages []outage) (inFlight, onCutConnection int) {
	t.Helper()
	rig.Must(t, result.CheckExcept(s.Ledger, func(o load.Outcome) bool {
		for _, out := range outages {
			if o.Overlaps(out.from, out.to) {
				inFlight++
				return true
			}
		}
		for _, out := range outages {
			if o.Connected.Before(out.to) && o.Began.After(out.to) && s.Ledger.Entries()[o.Request.ID].Arrivals == 0 {
				onCutConnection++
				return true
			}
		}
		return false
	}))
	return inFlight, onCutConnection
}

func TestCrashAfterTakingOver(t *testing.T) {
	withAndWithoutBPF(t, func(t *testing.T, s scene) {
		target, first := s.oneBackend(), s.serve()
		// These keep their connections to the first process, and must notice nothing.
		var lasting []load.Flow
		for _, flow := range target.Mix(0) {
			if flow.Rounds == 0 {
				flow.Rate = 5
				lasting = append(lasting, flow)
			}
		}
		bystanders := s.start(lasting...)
		rig.Eventually(t, func() error { return everyFlowAnswered(bystanders.SoFar(), lasting) })
		run := s.start(target.Mix(streamRounds)...)
		var outages []outage
		for range rig.Scale(1, 10) {
			next := s.serve("--replace", "--probation=1h")
			rig.Eventually(t, func() error { return atLeast("requests", int(next.Metric("sluice_requests_total")), 50) })
			from := time.Now()
			next.Kill()
			outages = append(outages, outage{from, time.Now()})
			s.awaitRequests(run, 200)
		}
		result := run.Stop()
		inFlight, cut := checkOutages(t, s, result, outages)
		s.finish(bystanders)
		s.awaitTraffic(first)
		rig.Report(t, "%v crashes=%d in-flight=%d on-a-cut-connection=%d", result, len(outages), inFlight, cut)
	})
}

func everyFlowAnswered(result load.Result, flows []load.Flow) error {
	for _, flow := range flows {
		answers := result.Where(func(o load.Outcome) bool { return o.Flow == flow.Name })
		if err := atLeast(flow.Name, len(answers), 4*max(flow.Clients, 1)); err != nil {
			return err
		}
	}
	return nil
}

func TestRestartAfterKill(t *testing.T) {
	withAndWithoutBPF(t, func(t *testing.T, s scene) {
		target, sluice := s.oneBackend(), s.serve()
		run := s.start(target.Mix(0)...)
		var outages []outage
		for range rig.Scale(1, 10) {
			s.awaitTraffic(sluice)
			s.awaitRequests(run, 200)
			objects := bpfObjects(t, sluice.Pid)
			if s.bpf == (len(objects) == 0) {
				t.Fatalf("the process has %d eBPF objects", len(objects))
			}
			from := time.Now()
			sluice.Kill()
			rig.Eventually(t, func() error { return leftovers(t, objects) })
			sluice = s.serve()
			outages = append(outages, outage{from, time.Now()})
		}
		s.awaitTraffic(sluice)
		s.awaitRequests(run, 200)
		result := run.Stop()
		inFlight, cut := checkOutages(t, s, result, outages)
		rig.Report(t, "%v kills=%d while-down=%d on-a-cut-connection=%d", result, len(outages), inFlight, cut)
	})
}

// leftovers names anything of a killed process that the kernel still has. Once its
// sockmap is gone, no backend's socket can be mapped.
func leftovers(t *testing.T, objects []bpfObject) error {
	for _, object := range objects {
		if object.exists(t) {
			return fmt.Errorf("eBPF %s %d is still there", object.kind, object.id)
		}
	}
	return leftoverSockets(t)
}
