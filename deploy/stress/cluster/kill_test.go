//go:build e2e

package cluster

import (
	"fmt"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

// nodeKilled sends one load straight to the node whose process dies, and another, which must
// notice nothing, to the other node. Objects change while the process is away.
func (in *installation) nodeKilled(t *testing.T) {
	spared, struck := in.Nodes[0], in.Nodes[1]
	pod := in.awaitPodOn(t, struck)
	change, check := in.missedChanges(t)
	bystanders, victims := start(t, in.mix(in.through[spared])...), start(t, in.mix(in.through[struck])...)

	killed := time.Now()
	in.signal(t, pod, "SIGKILL")
	change()
	if in.pool {
		in.remove(t, spareGateway)
	}
	await(t, func() error {
		if now := in.podsOn(t, struck); len(now) != 1 || now[0].UID != pod.UID || restarts(now[0]) != restarts(pod)+1 {
			return fmt.Errorf("%s has not restarted once", pod.Name)
		}
		return nil
	})
	await(t, func() error { return expectStatus(in.through[struck], webHost, "200") })
	back := time.Now()

	check(back)
	if in.pool {
		in.awaitSpareAddresses(t, 0)
		in.addSpare(t)
	}
	in.awaitBPF(t, in.awaitPodOn(t, struck))
	awaitRequests(t, victims, 200)
	in.finish(t, bystanders)
	result := victims.Stop()
	rig.Report(t, "%v %s", result, in.checkOutage(t, result, killed, back))
}

// checkOutage excuses what was in flight at a kill, or sent before the process was back. An idle
// client may also learn only from its next request that its connection has gone.
func (s *site) checkOutage(t *testing.T, result load.Result, killed, back time.Time) string {
	t.Helper()
	var reached, notReached int
	ledger, lastFailure := s.ledger(t), killed
	arrived := ledger.Entries()
	rig.Must(t, result.CheckExcept(ledger, func(o load.Outcome) bool {
		if lastFailure = o.Ended; arrived[o.Request.ID].Arrivals > 0 {
			reached++
			return o.Overlaps(killed, back)
		}
		notReached++
		return o.Ended.After(killed) && o.Connected.Before(back)
	}))
	return fmt.Sprintf("lost-in-flight=%d lost-before-any-backend=%d last-failure-after=%v",
		reached, notReached, lastFailure.Sub(killed).Round(10*time.Millisecond))
}
