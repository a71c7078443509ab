package upstream

import (
	"sync/atomic"
	"time"

	"sluice.dev/sluice/bpf"
)

const (
	// failuresToAvoid keeps one request that a backend cannot handle from
	// counting against it. A failure to connect counts at once.
	failuresToAvoid = 3
	// An endpoint is avoided for firstAvoidance, and twice as long each time that
	// it fails again, up to 16 times as long.
	firstAvoidance = time.Second
	maxDoublings   = 4
)

// Endpoint is one backend server, shared by every Service that has it.
type Endpoint struct {
	key       endpointKey
	elsewhere bool     // known to be on another node
	pools     []*pools // by loop, each touched only by its own
	services  int      // the Catalog's count of references
	retired   atomic.Bool

	inFlight atomic.Int32

	failures   atomic.Int32 // in a row
	failedAt   atomic.Int64 // times are on the loops' clock
	avoidUntil atomic.Int64

	// proof names the listener that has shown that it reads redirected bytes.
	proof      atomic.Pointer[bpf.ServerID]
	probeAfter atomic.Int64
}

func (e *Endpoint) avoided(now time.Duration) bool { return int64(now) < e.avoidUntil.Load() }

// Succeeded records a response.
func (e *Endpoint) Succeeded() {
	if e.failures.Load() != 0 {
		e.failures.Store(0)
		e.avoidUntil.Store(0)
	}
}

// Failed records an attempt that got no response.
func (e *Endpoint) Failed(now time.Duration, unreachable bool) {
	e.failedAt.Store(int64(now))
	if e.avoided(now) {
		return // requests that were in flight together are one piece of news
	}
	failures := min(e.failures.Load()+1, failuresToAvoid+maxDoublings)
	if unreachable {
		failures = max(failures, failuresToAvoid)
	}
	e.failures.Store(failures)
	if failures >= failuresToAvoid {
		e.avoidUntil.Store(int64(now + firstAvoidance<<(failures-failuresToAvoid)))
	}
}
