//go:build e2e

package host

import (
	"os/exec"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/backend"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
	"sluice.dev/sluice/deploy/stress/wire"
)

const (
	victim = "127.0.1.4"
	// mostHitBriefly is the short form's bound. It is below the number of clients, all of
	// which would end up waiting for a backend that kept its turn.
	mostHitBriefly = 18
)

// A fault befalls one of four backends, and returns what mends it.
type fault struct {
	name   string
	strike func(scene, *backend.Server) (mend func())
	// mostHit bounds the requests that fail or are held up, however many are sent. Some
	// are in flight, it takes a few to tell, and each later trial costs one.
	mostHit int
}

var faults = []fault{
	{"refusing", func(s scene, server *backend.Server) func() {
		server.Close()
		return func() { s.Backend(victim) }
	}, 12},
	{"dropping", func(s scene, _ *backend.Server) func() {
		filter := func(action string) {
			rig.Must(s.t, exec.Command("iptables", "--wait", action, "INPUT", "-d", victim, "-j", "DROP").Run())
		}
		filter("-A")
		return func() { filter("-D") }
	}, 20},
	{"hung", misbehaving(backend.Hung), 30},
	{"resetting", misbehaving(backend.Resets), 25},
	{"erring", misbehaving(backend.Errors), 25},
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
		t.Run(f.name, func(t *testing.T) { withoutBPFTooInFull(t, f.scenario) })
	}
}

// impatient gives, in the full form, 300 requests a second from clients that do not outwait the fault.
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

	exposed := func(o load.Outcome) bool { return o.Overlaps(struck, mended) }
	during := result.Where(exposed)
	resent := allowResentGETs(s.Ledger, during)
	rig.Must(t, result.CheckExcept(s.Ledger, exposed))
	delayed := result.Where(func(o load.Outcome) bool { return o.Err == nil && o.Ended.Sub(o.Began) > 900*time.Millisecond })
	rig.Report(t, "%v during-fault=%d gets-resent=%d slowest-failure=%v delayed=%d slowest-delayed=%v back-after=%v", result, len(during), resent,
		load.Slowest(result.Failures()), len(delayed), load.Slowest(delayed), back.Sub(mended).Round(10*time.Millisecond))
	hit := result.Where(func(o load.Outcome) bool {
		return o.Failed() || o.Backend == victim && o.Began.After(struck) && o.Began.Before(mended)
	})
	if most := rig.Scale(mostHitBriefly, f.mostHit); len(hit) > most {
		t.Errorf("the fault failed or held %d requests, want at most %d", len(hit), most)
	}
}

// allowResentGETs strikes out a second arrival, which Sluice may cause for an idempotent
// request whose pooled connection died. A POST must still arrive once at most.
func allowResentGETs(ledger *wire.Ledger, exposed []load.Outcome) (count int) {
	seen := ledger.Entries()
	for _, o := range exposed {
		if o.Flow == "http1-get" && seen[o.Request.ID].Arrivals == 2 {
			ledger.Record(o.Request.ID, wire.Entry{Arrivals: -1})
			count++
		}
	}
	return count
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
