package http2

import "time"

// A frame that makes us work without carrying anything costs a point, and a
// connection that runs out is ended. Useful work earns them back, as does time,
// so that no honest rate of pings or cancellations gets there.
//
// There are two budgets. PING, SETTINGS, CONTINUATION and empty DATA draw on one,
// which any data refills. Streams that are refused, malformed or cancelled at once
// draw on the other, which only responses refill, as they cost the backends too.
const (
	fullBudget  = 1000
	refillEvery = 10 * time.Millisecond
	reward      = 2

	// freeResetAfter makes older streams free to cancel: the limit on streams
	// then bounds the rate.
	freeResetAfter = 100 * time.Millisecond
)

type budget struct {
	spent    int
	refilled time.Duration
}

func (b *budget) earn(points int) { b.spent = max(b.spent-points, 0) }

func (s *session) charge(b *budget) error {
	due := (s.codec.loop.Now() - b.refilled) / refillEvery
	b.refilled += due * refillEvery
	b.earn(int(min(due, fullBudget)))
	if b.spent++; b.spent > fullBudget {
		return errFlood
	}
	return nil
}

// chargeReset spares a backend: its connection is shared, and one client could
// provoke the resets.
func (s *session) chargeReset() error {
	if !s.serving {
		return nil
	}
	return s.charge(&s.resets)
}
