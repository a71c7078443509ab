//go:build e2e

package fastpath

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/rig"
)

// A site is a gateway in front of one endpoint, and a script to send through it.
type site struct {
	*rig.Rig
	*rig.Sluice
	t      *testing.T
	client client
	h2c    bool
	script []step
}

func inSite(t *testing.T, scenario func(*site)) {
	t.Parallel()
	rig.Run(t, func(r *rig.Rig) {
		scenario(&site{Rig: r, t: t, client: byHTTP, script: newScript(rig.Scale(200, 4000), allEndings)})
	})
}

// route sends everything to an address, by as many rules as the script has lanes.
func (s *site) route(address string) {
	s.SetEndpoints("web", address)
	backend := fmt.Sprintf("backendRefs: [{name: web, port: %d}]", map[bool]int{false: 80, true: 81}[s.h2c])
	rules := []string{"{" + backend + "}"}
	for _, step := range s.script {
		if step.lane > 0 {
			rules = append(rules, fmt.Sprintf(`{matches: [{headers: [{name: lane, value: "%d"}]}], %s}`, step.lane, backend))
		}
	}
	const kind = "---\napiVersion: gateway.networking.k8s.io/v1\nkind: "
	text := kind + "Gateway\nmetadata: {name: stress}\nspec: {gatewayClassName: sluice, listeners: [{name: http, protocol: HTTP, port: 8080}]}\n"
	for some := range slices.Chunk(rules, 16) {
		text += fmt.Sprintf(kind+"HTTPRoute\nmetadata: {name: r%d}\nspec: {parentRefs: [{name: stress}], rules: [%s]}\n", len(text), strings.Join(some, ", "))
	}
	s.Write("site.yaml", text)
}

// serve replaces any Sluice that is running.
func (s *site) serve(fastPath string) {
	if s.Sluice != nil {
		s.Kill()
	}
	s.Sluice = s.Serve(rig.Options{Args: []string{"--fast-path=" + fastPath, "--log-level=debug", "--workers=2"}})
}

var smallStep = step{size: 100, piece: 100, pad: "pad", ending: keep}

// probes counts those that have ended with a verdict.
func (s *site) probes(usable bool) int { return strings.Count(s.Log(), fmt.Sprint("usable=", usable)) }

// awaitProbes sends requests, as only they start a probe, until so many have had that verdict.
func (s *site) awaitProbes(usable bool, count int) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		if got := s.client(smallStep); got != whole {
			s.t.Fatalf("while waiting for a probe, a request was %s", got)
		}
		if s.probes(usable) < count {
			return errors.New("too few probes have had that verdict")
		}
		return nil
	})
}

func (s *site) toBackend() int {
	return int(s.Metric(`sluice_fast_path_bytes_total{direction="to_backend"}`))
}

func (s *site) fromBackend() int {
	return int(s.Metric(`sluice_fast_path_bytes_total{direction="from_backend"}`))
}

// A run is one playing of a script, and what the fast path carried meanwhile.
type run struct {
	outcomes               []outcome
	toBackend, fromBackend int
}

// play takes the steps in order, a few at once.
func (s *site) play() run {
	r := run{make([]outcome, len(s.script)), -s.toBackend(), -s.fromBackend()}
	var next atomic.Int32
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(s.script); i = int(next.Add(1)) - 1 {
				if r.outcomes[i] = s.client(s.script[i]); r.outcomes[i] == "hung" {
					return
				}
				time.Sleep(2 * time.Millisecond)
			}
		})
	}
	clients.Wait()
	r.toBackend, r.fromBackend = r.toBackend+s.toBackend(), r.fromBackend+s.fromBackend()
	return r
}

// No probe sends or gets this much, nor all those of a run together.
const probesAtMost = 8 << 10

// requirePath tells from the counters whether a run took the fast path.
func (s *site) requirePath(r run, want bool) {
	s.t.Helper()
	took := min(r.toBackend, r.fromBackend) > 500*len(s.script)
	if keptOff := max(r.toBackend, r.fromBackend) < probesAtMost; want && !took || !want && !keptOff {
		s.t.Errorf("%d and %d bytes were redirected, but the fast path should be taken: %v", r.toBackend, r.fromBackend, want)
	}
}

// compareWithTCP plays the script again with the fast path off. Each step must have
// the outcome that it asked for, both times.
func (s *site) compareWithTCP(fast run, note string) {
	s.t.Helper()
	s.serve("off")
	plain, counts, differing, size := s.play(), map[outcome]int{}, 0, 0
	for i, step := range s.script {
		counts[fast.outcomes[i]]++
		if fast.outcomes[i] == whole {
			size += step.size
		}
		if fast.outcomes[i] != step.expected() || plain.outcomes[i] != step.expected() {
			if differing++; differing <= 5 {
				s.t.Errorf("step %d %v: %q with the fast path and %q without, want %q", i, step, fast.outcomes[i], plain.outcomes[i], step.expected())
			}
		}
	}
	rig.Report(s.t, "%d requests (%d broken and %d abandoned on purpose), %d bytes, %d failures or differences from TCP; %d bytes redirected%s",
		len(s.script), counts[broken], counts[abandoned], size, differing, fast.toBackend+fast.fromBackend, note)
}

// prove starts Sluice, awaits the verdict on the server, and plays the script.
func (s *site) prove(usable bool) run {
	s.t.Helper()
	s.serve("on")
	s.awaitProbes(usable, 1)
	r := s.play()
	s.requirePath(r, usable)
	return r
}
