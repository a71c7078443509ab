package upstream

import (
	"slices"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/http2"
	"sluice.dev/sluice/dataplane/message"
)

// shortestSession keeps traffic that always overruns the fast path from
// reconnecting all the time.
const shortestSession = 10 * time.Second

// session is a pooled HTTP/2 connection.
type session struct {
	http2.Upstream
	home  *pool
	meter *meter // nil off the fast path
	dial  *dial  // until the backend has greeted us
	began time.Duration
}

// Greeted implements http2.Pool.
func (s *session) Greeted() {
	if s.home.sessions = append(s.home.sessions, s); !s.home.transport.Alone {
		s.home.sharers = s.Limit()
	}
	dial := s.dial
	s.dial = nil
	dial.handOut(func(caller Caller) message.Stream {
		if !s.hasRoom() {
			return nil
		}
		return s.Link(caller)
	})
	if s.home.endpoint.retired.Load() {
		s.Drain()
	}
}

func (s *session) hasRoom() bool { return s.HasRoom() && (!s.home.transport.Alone || s.Streams() == 0) }

// Delivered implements http2.Pool.
func (s *session) Delivered(total int64) { s.meter.delivered(total) }

// LeaveFastPath implements http2.Pool.
func (s *session) LeaveFastPath() { s.meter.Sending(bpf.Window + 1) } // which cannot fit

// Gone implements http2.Pool.
func (s *session) Gone() {
	s.home.sessions = slices.DeleteFunc(s.home.sessions, func(other *session) bool { return other == s })
	s.meter.release()
	if s.dial != nil {
		s.dial.fail(message.HandshakeFailed)
	}
}

// session returns one with room for a stream, or nil.
func (p *pool) session(now time.Duration) *session {
	for _, s := range p.sessions {
		if s.hasRoom() && s.meter.lapsed() && now-s.began > shortestSession {
			s.Drain()
		}
		if s.hasRoom() {
			return s
		}
	}
	return nil
}
