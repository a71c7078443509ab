//go:build e2e

package host

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/backend"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

const victim = "127.0.1.4"

// A fault befalls one of four backends, and returns what mends it.
type fault struct {
	name   string
	strike func(scene, *backend.Server) (mend func())
	// mostLost bounds the failures, however many requests are sent. Each kind of client may
	// have some in flight, it takes a few to tell, and each later trial costs one.
	mostLost int
}

var faults = []fault{
	{"refusing", func(s scene, server *backend.Server) func() {
		server.Close()
		return func() { s.Backend(victim) }
	}, 12},
	{"dropping", func(s scene, _ *backend.Server) func() {
		filter := func(action string) {
			rig.Must(s.t, exec.CommandContext(context.Background(), "iptables", "--wait", action, "INPUT", "-d", victim, "-j", "DROP").Run())
		}
		filter("-A")
		return func() { filter("-D") }
	}, 20},
	{"hung", misbehaving(backend.Hung), 30},
	{"resetting", misbehaving(backend.Resets), 20},
	{"erring", misbehaving(backend.Errors), 20},
}

func misbehaving(how backend.Fault) func(scene, *backend.Server) func() {
	return func(_ scene, server *backend.Server) func() {
		server.SetFault(how)
		return func() { server.SetFault(backend.Healthy) }
	}
}

func TestOneOfFourBackends(t *testing.T) {
	t.Parallel()
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) { withAndWithoutBPF(t, f.scenario) })
	}
}

// impatient gives 300 requests a second, from clients that wait for less than the fault lasts.
func impatient(target load.Target) []load.Flow {
	flows := []load.Flow{
		{Protocol: load.HTTP1, Host: target.Host},
		{Protocol: load.HTTP1, Host: target.Host, Name: "http1-get", Bodiless: true},
		{Protocol: load.HTTP2, Host: target.H2CHost},
		{Protocol: load.GRPC, Host: target.GRPCHost},
	}
	for i := range flows {
		f := &flows[i]
		f.Address, f.Clients, f.Rate = target.HTTP, 5, rig.Scale(5.0, 15.0)
		f.MaxBody, f.Hold, f.Timeout = 8<<10, 20*time.Millisecond, rig.Scale(rig.Patience, 10*time.Second)
	}
	return flows
}

func (f fault) scenario(t *testing.T, s scene) {
	healthy := []string{"127.0.1.1", "127.0.1.2", "127.0.1.3"}
	for _, address := range healthy {
		s.Backend(address)
	}
	server, target := s.Backend(victim), s.Site(append(healthy, victim)...)
	sluice := s.serve()
	run := s.start(impatient(target)...)
	s.awaitTraffic(sluice)
	awaitVictim(t, run, time.Time{})

	struck := time.Now()
	mend := f.strike(s, server)
	time.Sleep(rig.Scale(2500*time.Millisecond, time.Minute))
	mend()
	mended := time.Now()
	back := awaitVictim(t, run, mended)
	result := run.Stop()

	rig.Must(t, result.CheckExcept(s.Ledger, func(o load.Outcome) bool { return o.Overlaps(struck, mended) }))
	during := result.Where(func(o load.Outcome) bool { return o.Overlaps(struck, mended) })
	delayed := result.Where(func(o load.Outcome) bool { return o.Err == nil && o.Ended.Sub(o.Began) > 900*time.Millisecond })
	rig.Report(t, "%v during-fault=%d slowest-failure=%v delayed=%d slowest-delayed=%v back-after=%v", result, len(during),
		load.Slowest(result.Failures()), len(delayed), load.Slowest(delayed), back.Sub(mended).Round(10*time.Millisecond))
	if lost := len(result.Failures()); lost > f.mostLost {
		t.Errorf("the fault cost %d requests, want at most %d", lost, f.mostLost)
	}
}

// awaitVictim waits until it has answered ten requests that began after a moment, and says when the first did.
func awaitVictim(t *testing.T, run *load.Run, after time.Time) time.Time {
	t.Helper()
	var answers []load.Outcome
	rig.Eventually(t, func() error {
		answers = run.SoFar().Where(func(o load.Outcome) bool { return o.Backend == victim && o.Err == nil && o.Began.After(after) })
		return atLeast("answers from "+victim, len(answers), 10)
	})
	return answers[0].Began
}
