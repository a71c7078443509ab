package dataplane

import (
	"errors"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/metrics"
	"sluice.dev/sluice/dataplane/upstream"
)

// View is the snapshot being served, with the state of its endpoints.
type View struct {
	Snapshot *config.Snapshot
	Services upstream.Services
}

// View is empty before the first Apply.
func (e *Engine) View() View { return *e.view.Load() }

// Metrics holds what is counted by Gateway and route.
func (e *Engine) Metrics() *metrics.Registry { return &e.shared.Metrics }

// Stats are an engine's counters at one moment.
type Stats struct {
	Requests         map[int]uint64 // finished, by status, in the series that exist
	Connections      int64          // from clients, open now
	Accepted         uint64
	UnavailablePorts int
	Panics           uint64 // that were survived
	Shed             uint64 // connections of clients, closed to stay within the memory or connection limit
	MemoryLimit      int
	DroppedLines     uint64 // of the access log

	Steering, FastPath bool
	Steered            uint64
	// Bytes redirected by the fast path.
	ToBackends, FromBackends uint64
}

// Stats adds up the counters. The error is for eBPF maps that could not be read.
func (e *Engine) Stats() (Stats, error) {
	s := Stats{Requests: e.Metrics().Requests(), Connections: e.connections.Load(), UnavailablePorts: len(e.Unavailable())}
	s.Panics, s.Shed, s.MemoryLimit = e.panics.count.Load(), e.budget.Shed.Load(), e.options.Limits.Memory
	for _, w := range e.workers {
		s.Accepted += w.accepted.Load()
	}
	if log := e.options.AccessLog; log != nil {
		s.DroppedLines = log.Dropped()
	}
	err := e.kernel.read(&s)
	return s, err
}

func (a *accelerators) read(s *Stats) error {
	a.mu.RLock()
	defer a.mu.RUnlock()
	var steeringErr, fastPathErr error
	if s.Steering = a.steering != nil; s.Steering {
		s.Steered, steeringErr = a.steering.Steered()
	}
	if s.FastPath = a.fastPath != nil; s.FastPath {
		s.ToBackends, s.FromBackends, fastPathErr = a.fastPath.Bytes()
	}
	return errors.Join(steeringErr, fastPathErr)
}
