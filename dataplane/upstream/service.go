package upstream

import (
	"sync/atomic"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

// candidates is how many healthy endpoints Acquire compares, so that its cost
// does not grow with the Service.
const candidates = 4

// Service balances requests over its endpoints.
type Service struct {
	source    *config.Service
	endpoints []*Endpoint
	local     []*Endpoint
	turn      atomic.Uint32 // rotates the winner of ties
}

// Size is the number of endpoints.
func (s *Service) Size() int { return len(s.endpoints) }

// Acquire picks the endpoint for one attempt, which must end with Release. The
// Service must not be empty.
func (s *Service) Acquire(now time.Duration) *Endpoint {
	if len(s.endpoints) == 1 {
		return s.endpoints[0] // nothing to compare, so the loops need share no writes
	}
	turn := s.turn.Add(1)
	best := leastLoaded(s.endpoints, turn, now, leastLoaded(s.local, turn, now, nil))
	if best == nil {
		best = s.longestSinceFailure()
	}
	best.inFlight.Add(1)
	return best
}

// Release ends an attempt.
func (s *Service) Release(e *Endpoint) {
	if len(s.endpoints) > 1 {
		e.inFlight.Add(-1)
	}
}

// leastLoaded returns a healthy endpoint with fewer requests in flight than best,
// or else best.
func leastLoaded(endpoints []*Endpoint, turn uint32, now time.Duration, best *Endpoint) *Endpoint {
	size, seen := uint32(len(endpoints)), 0
	for i := uint32(0); i < size && seen < candidates; i++ {
		if e := endpoints[(turn+i)%size]; !e.avoided(now) {
			seen++
			if best == nil || e.inFlight.Load() < best.inFlight.Load() {
				best = e
			}
		}
	}
	return best
}

// longestSinceFailure serves when every endpoint is avoided: one may be back.
func (s *Service) longestSinceFailure() *Endpoint {
	best := s.endpoints[0]
	for _, e := range s.endpoints {
		if e.failedAt.Load() < best.failedAt.Load() {
			best = e
		}
	}
	return best
}
