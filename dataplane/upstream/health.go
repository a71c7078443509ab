package upstream

import (
	"sync/atomic"
	"time"
)

const (
	// These keep one request that a backend cannot handle from counting against it.
	// A failure to connect counts at once.
	failuresToAvoid = 3
	errorsToAvoid   = 5

	// An endpoint is avoided for firstAvoidance, and twice as long each time that
	// it fails again, up to 16 times as long.
	firstAvoidance   = time.Second
	maxDoublings     = 4
	longestAvoidance = time.Minute
	// trialLength is how long the first request after an avoidance stays the only one.
	trialLength = 5 * time.Second
)

// health is what attempts have shown of an endpoint. Times are on the loops' clock.
// Loops may race to write it, which at worst costs or spares the endpoint a request.
type health struct {
	failures atomic.Int32 // in a row
	strikes  atomic.Int32 // avoidances since the last success

	failedAt, avoidedAt    atomic.Int64
	avoidUntil, trialUntil atomic.Int64
	// doubted says that the avoidance may be the requests' fault, so sessions stay.
	doubted atomic.Bool
}

func (h *health) avoided(now time.Duration) bool {
	return h.onTrial() && (int64(now) < h.avoidUntil.Load() || int64(now) < h.trialUntil.Load())
}

// onTrial reports that the endpoint has been avoided, and has not succeeded since.
func (h *health) onTrial() bool { return h.strikes.Load() != 0 }

// Failing is onTrial for those who watch: unlike avoided, it holds between trials.
func (h *health) Failing() bool { return h.onTrial() }

// isOld is true of an attempt that was in flight when the endpoint was last avoided.
func (h *health) isOld(began time.Duration) bool { return int64(began) < h.avoidedAt.Load() }

// Succeeded records a good response to an attempt.
func (h *health) Succeeded(began time.Duration) {
	if (h.failures.Load() != 0 || h.onTrial()) && !h.isOld(began) { // a race can leave either without the other
		h.forgive()
	}
}

func (h *health) forgive() {
	h.failures.Store(0)
	h.strikes.Store(0)
	h.avoidUntil.Store(0)
}

// Failed records an attempt that got no response.
func (h *health) Failed(began, now time.Duration) {
	if h.count(began, now, failuresToAvoid) {
		h.avoid(now, firstAvoidance, false)
	}
}

// Unreachable records an attempt that found no connection. One that took long is
// dear to repeat, so the endpoint is avoided for longer.
func (h *health) Unreachable(began, now time.Duration) {
	if h.count(began, now, 1) {
		h.avoid(now, max(firstAvoidance, 2*(now-began)), false)
	}
}

// count reports whether a failure is the one that calls for an avoidance.
func (h *health) count(began, now time.Duration, enough int32) bool {
	h.failedAt.Store(int64(now))
	if h.isOld(began) || int64(now) < h.avoidUntil.Load() {
		return false // requests that were in flight together are one piece of news
	}
	return h.failures.Add(1) >= enough || h.onTrial()
}

func (h *health) avoid(now, length time.Duration, doubted bool) {
	doublings := min(h.strikes.Load(), maxDoublings)
	h.avoidedAt.Store(int64(now))
	h.avoidUntil.Store(int64(now + min(length<<doublings, longestAvoidance)))
	h.trialUntil.Store(0)
	h.doubted.Store(doubted)
	h.strikes.Store(doublings + 1)
}

// A Symptom may be an endpoint's fault, or that of the requests, of the network or of
// something that all the endpoints depend on.
type Symptom uint8

// The symptoms.
const (
	ServerError Symptom = iota // it answered with one
	Abandoned                  // the client gave up waiting
	Stalled                    // packets to it go unanswered
)

var symptomsToAvoid = [...]int32{ServerError: errorsToAvoid, Abandoned: failuresToAvoid, Stalled: 1}

// Suspect records a symptom, and reports whether the endpoint is now avoided. Symptoms
// never take more than half of the endpoints away, as the rest would have to carry the load.
func (s *Service) Suspect(e *Endpoint, symptom Symptom, began, now time.Duration) bool {
	if len(s.endpoints) == 1 {
		return false
	}
	if e.count(began, now, symptomsToAvoid[symptom]) {
		if s.canSpare(e, now) {
			e.avoid(now, firstAvoidance, symptom != Stalled)
		} else {
			e.forgive()
		}
	}
	return e.avoided(now)
}

// IsTrial reports whether an attempt acquired at this moment tests an endpoint that
// may be dead, and whose pooled connections would then lose the request.
func (h *health) IsTrial(now time.Duration) bool {
	return h.onTrial() && !h.doubted.Load() && h.trialUntil.Load() == int64(now+trialLength)
}

// canSpare judges a large Service by a sample.
func (s *Service) canSpare(e *Endpoint, now time.Duration) bool {
	const sample = 32
	size, turn := uint32(len(s.endpoints)), s.turn.Load()
	seen, away := min(size, sample), uint32(1)
	for i := range seen {
		if other := s.endpoints[(turn+i)%size]; other != e && other.avoided(now) {
			away++
		}
	}
	return 2*away <= seen
}
