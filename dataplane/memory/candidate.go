package memory

import (
	"cmp"
	"slices"
	"time"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

const (
	// lightWeight is about what a new connection holds in its TLS handshake.
	lightWeight = 64 << 10
	// longestQuiet is the most waiting that is held against a connection that has been
	// served. More would put quiet tunnels ahead of a flood.
	longestQuiet = 4 * time.Second
	// headStart lets weight count for a connection that has not waited at all.
	headStart = 100 * time.Millisecond
)

// candidate is a connection that could be shed.
type candidate struct {
	conn   *loop.Conn
	weight int
	blame  float64
}

// newCandidate blames a connection for its weight times its wait for service. Light ones
// that have had none count alike, so that the oldest goes first: nothing else tells a
// newcomer from a flood. One that moves twice its weight a second is a transfer at work.
func newCandidate(c *loop.Conn, weight int) candidate {
	waited, served := c.Waited()
	factor := float64(weight) / lightWeight
	switch {
	case c.Pace() >= 2*float64(weight):
		factor, waited = factor/64, 0
	case served:
		factor, waited = max(factor/4, 1.0/8), min(waited, longestQuiet)
	default:
		factor = max(factor, 1)
	}
	return candidate{c, weight, factor * (waited + headStart).Seconds()}
}

func worstFirst(candidates []candidate) []candidate {
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.blame, a.blame) })
	return candidates
}

// unused reports that closing a connection would cost no request.
func unused(c *loop.Conn) bool {
	owner, ok := c.Owner().(interface{ Unused() bool })
	return ok && owner.Unused()
}

func (s *Share) evict(c *loop.Conn, why message.Failure) {
	if c.FromClient {
		s.budget.countShed(why)
	}
	s.loop.Guard(c, func() {
		if client, ok := c.Owner().(interface{ Refuse(message.Failure) }); ok && !c.Finishing() {
			client.Refuse(why)
		}
		c.Evict()
	})
}
