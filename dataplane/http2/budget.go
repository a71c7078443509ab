package http2

import "time"

// A frame that makes us work without carrying anything costs points, and a
// connection that runs out is ended. Useful work earns them back, as does time,
// so that no honest rate of pings or cancellations gets there.
const (
	fullBudget  = 1000
	refillEvery = 10 * time.Millisecond

	frameCost = 1 // PING, SETTINGS, CONTINUATION, empty DATA
	resetCost = 2 // a stream that is refused, malformed or cancelled at once
	reward    = 2 // DATA either way, or a response

	// freeResetAfter makes older streams free to cancel: the limit on streams
	// then bounds the rate.
	freeResetAfter = 100 * time.Millisecond
)

type budget struct {
	points   int
	refilled time.Duration
}

func (b *budget) earn(points int) { b.points = min(b.points+points, fullBudget) }

func (s *session) charge(points int) error {
	b := &s.budget
	due := (s.codec.loop.Now() - b.refilled) / refillEvery
	b.refilled += due * refillEvery
	b.earn(int(min(due, fullBudget)))
	if b.points -= points; b.points < 0 {
		return errFlood
	}
	return nil
}
