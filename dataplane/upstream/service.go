package upstream

import (
	"slices"
	"sync"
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

	indexOnce sync.Once
	byDigest  map[string]*Endpoint
}

// Config is what the snapshot says of the Service.
func (s *Service) Config() *config.Service { return s.source }

// Size is the number of endpoints.
func (s *Service) Size() int { return len(s.endpoints) }

// Endpoints must not be changed.
func (s *Service) Endpoints() []*Endpoint { return s.endpoints }

// Acquire picks the endpoint for one attempt, which must end with Release. The
// Service must not be empty. Those already tried come last.
func (s *Service) Acquire(use Use, now time.Duration, tried []*Endpoint) *Endpoint {
	if len(s.endpoints) == 1 {
		return s.endpoints[0] // nothing to compare, so the loops need share no writes
	}
	turn := s.turn.Add(1)
	usable := func(e *Endpoint) bool { return !e.avoided(now) && !slices.Contains(tried, e) }
	best := leastLoaded(s.endpoints, use, turn, usable, leastLoaded(s.local, use, turn, usable, nil))
	if best == nil {
		best = s.longestSinceFailure()
	} else if best.onTrial() && use != Flow {
		best.trialUntil.Store(int64(now + trialLength))
	}
	return s.AcquireOnly(use, best)
}

// AcquireOnly is Acquire for an endpoint from Find.
func (s *Service) AcquireOnly(use Use, e *Endpoint) *Endpoint {
	if len(s.endpoints) > 1 {
		e.inFlight[use].Add(1)
	}
	return e
}

// Find returns the endpoint with that digest, unless there is none or it is failing.
func (s *Service) Find(digest string, now time.Duration) *Endpoint {
	if e := s.lookup(digest); e != nil && (int64(now) >= e.avoidUntil.Load() || e.doubted.Load()) {
		return e
	}
	return nil
}

// Has reports whether e is one of the Service's endpoints.
func (s *Service) Has(e *Endpoint) bool { return s != nil && s.lookup(e.digest) == e }

func (s *Service) lookup(digest string) *Endpoint {
	s.indexOnce.Do(func() {
		s.byDigest = make(map[string]*Endpoint, len(s.endpoints))
		for _, e := range s.endpoints {
			s.byDigest[e.digest] = e
		}
	})
	return s.byDigest[digest]
}

// Release ends an attempt.
func (s *Service) Release(use Use, e *Endpoint) {
	if len(s.endpoints) > 1 {
		e.inFlight[use].Add(-1)
	}
}

// leastLoaded returns a usable endpoint with fewer requests in flight than best,
// or else best.
func leastLoaded(endpoints []*Endpoint, use Use, turn uint32, usable func(*Endpoint) bool, best *Endpoint) *Endpoint {
	size, seen := uint32(len(endpoints)), 0
	for i := uint32(0); i < size && seen < candidates; i++ {
		if e := endpoints[(turn+i)%size]; usable(e) {
			seen++
			if best == nil || e.inFlight[use].Load() < best.inFlight[use].Load() {
				best = e
			}
		}
	}
	return best
}

// longestSinceFailure serves when no endpoint is usable: one may be back.
func (s *Service) longestSinceFailure() *Endpoint {
	best := s.endpoints[0]
	for _, e := range s.endpoints {
		if e.failedAt.Load() < best.failedAt.Load() {
			best = e
		}
	}
	return best
}
