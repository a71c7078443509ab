package upstream

import (
	"slices"
	"testing"
	"time"

	"sluice.dev/sluice/bpf"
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
