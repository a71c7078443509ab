package upstream

import (
	"log/slog"
	"math"
	"net"
	"slices"
	"testing"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
)

func TestSecondsBetweenFailedProbes(t *testing.T) {
	for name, c := range map[string]struct {
		local   bool
		outcome error
		want    []time.Duration
	}{
		"never paired":   {false, errNotPaired, []time.Duration{600, 600}},
		"once paired":    {true, errNotPaired, []time.Duration{2, 4, 8}},
		"silent or busy": {true, errNoAnswer, []time.Duration{2, 8, 32, 128, 512, 600}},
		"unfit":          {true, errUnfit, []time.Duration{600, 600}},
	} {
		state, got := proofState{local: c.local}, []time.Duration{}
		for range c.want {
			got = append(got, state.record(bpf.ServerID{}, c.outcome)/time.Second)
		}
		if !slices.Equal(got, c.want) || state.server.Load() != nil {
			t.Errorf("%s: %d, want %d and no proof", name, got, c.want)
		}
	}
}

func TestAPanicCostsOneProbe(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	e, panics := &Endpoint{key: endpointKey{address: listener.Addr().(*net.TCPAddr).AddrPort()}}, 0
	// With no fast path, the probe uses a nil Pair.
	prover := NewProver(nil, slog.New(slog.DiscardHandler), func(any, func() []byte) { panics++ })
	defer prover.Close()
	prover.proofOf(e, config.HTTP1, 0)
	prover.probes.Wait()
	if panics != 1 || e.http1.server.Load() != nil || e.http1.probeAfter.Load() == math.MaxInt64 {
		t.Errorf("%d panics, want one, no proof and a later probe", panics)
	}
}
