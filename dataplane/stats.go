package dataplane

import "errors"

// Stats are an engine's counters at one moment.
type Stats struct {
	Requests         map[int]uint64 // finished, by status
	Connections      int64          // from clients, open now
	Accepted         uint64
	UnavailablePorts int
	Panics           uint64 // that were survived
	Shed             uint64 // connections of clients, closed to stay within the memory or connection limit
	MemoryLimit      int

	Steering, FastPath bool
	Steered            uint64
	// Bytes redirected by the fast path.
	ToBackends, FromBackends uint64
}

// Stats adds up the counters. The error is for eBPF maps that could not be read.
func (e *Engine) Stats() (Stats, error) {
	s := Stats{Requests: map[int]uint64{}, Connections: e.connections.Load(), UnavailablePorts: len(e.Unavailable())}
	s.Panics, s.Shed, s.MemoryLimit = e.panics.count.Load(), e.budget.Shed.Load(), e.options.Limits.Memory
	for _, w := range e.workers {
		s.Accepted += w.accepted.Load()
		for status := range w.Requests {
			if n := w.Requests[status].Load(); n > 0 {
				s.Requests[status] += n
			}
		}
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
