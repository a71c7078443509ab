package files

import "time"

const (
	grace   = time.Second
	maxHold = 5 * time.Second
)

// hold delays a view in which something is missing, since a save or a move may
// be half done. It holds the whole view, so that related changes stay together.
type hold struct {
	since, until time.Time
	doubts       map[any]bool
}

// remaining returns how long to wait before scanning again, or 0 to commit.
// Each new doubt starts the grace period again, up to maxHold in all.
func (h *hold) remaining(doubts []any, now time.Time) time.Duration {
	if h.doubts == nil {
		h.since, h.doubts = now, map[any]bool{}
	}
	for _, doubt := range doubts {
		if !h.doubts[doubt] {
			h.doubts[doubt], h.until = true, now.Add(grace)
		}
	}
	left := min(h.until.Sub(now), h.since.Add(maxHold).Sub(now))
	if len(doubts) == 0 || left <= 0 {
		*h = hold{}
		return 0
	}
	return left
}

// doubts identifies each object that a view has lost and each file that has
// shrunk. A file cut short can still be valid, with a route that lacks rules.
func (c *catalog) doubts(v *view) (doubts []any) {
	for _, d := range c.lost(v) {
		doubts = append(doubts, d.id)
	}
	for _, path := range v.paths {
		if f := c.files[path]; f.good().size < f.served.size {
			doubts = append(doubts, f.good().digest)
		}
	}
	return doubts
}
