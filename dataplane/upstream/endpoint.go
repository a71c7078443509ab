package upstream

import (
	"net/netip"
	"sync/atomic"
	"time"
)

const (
	// failuresToAvoid keeps one request that a backend cannot handle from
	// counting against it. A failure to connect counts at once.
	failuresToAvoid = 3
	// An endpoint is avoided for firstAvoidance, and twice as long each time that
	// it fails again, up to 16 times as long.
	firstAvoidance   = time.Second
	maxDoublings     = 4
	longestAvoidance = time.Minute
)

// Endpoint is one backend server, shared by every Service that has it.
type Endpoint struct {
	key       endpointKey
	digest    string
	elsewhere bool      // known to be on another node
	pools     [][]*pool // by loop, each touched only by its own
	services  int       // the Catalog's count of references
	retired   atomic.Bool

	inFlight atomic.Int32

	failures   atomic.Int32 // in a row
	failedAt   atomic.Int64 // times are on the loops' clock
	avoidUntil atomic.Int64

	http1, http2 proofState
}

// Address is where the endpoint listens.
func (e *Endpoint) Address() netip.AddrPort { return e.key.address }

// Digest names the endpoint, alike on every node, without giving its address.
func (e *Endpoint) Digest() string { return e.digest }

func (e *Endpoint) avoided(now time.Duration) bool { return int64(now) < e.avoidUntil.Load() }

// Succeeded records a response.
func (e *Endpoint) Succeeded() {
	if e.failures.Load() != 0 {
		e.failures.Store(0)
		e.avoidUntil.Store(0)
	}
}

// Failed records an attempt that got no response.
func (e *Endpoint) Failed(now time.Duration) { e.fail(now, 1, firstAvoidance) }

// Unreachable records an attempt that took so long to find no connection. One that
// timed out is dear to repeat, so it is avoided for longer.
func (e *Endpoint) Unreachable(now, took time.Duration) {
	e.fail(now, failuresToAvoid, max(firstAvoidance, 2*took))
}

func (e *Endpoint) fail(now time.Duration, atLeast int32, avoidance time.Duration) {
	e.failedAt.Store(int64(now))
	if e.avoided(now) {
		return // requests that were in flight together are one piece of news
	}
	failures := min(max(e.failures.Load()+1, atLeast), failuresToAvoid+maxDoublings)
	e.failures.Store(failures)
	if failures >= failuresToAvoid {
		e.avoidUntil.Store(int64(now + min(avoidance<<(failures-failuresToAvoid), longestAvoidance)))
	}
}
