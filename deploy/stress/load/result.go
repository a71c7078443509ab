package load

import (
	"errors"
	"fmt"
	"time"

	"sluice.dev/sluice/deploy/stress/wire"
)

// An Outcome is what became of a request. Connecting is part of the request that needs it.
type Outcome struct {
	Request       wire.Request
	Flow, Backend string // Backend is empty if none answered
	Began, Ended  time.Time
	Connected     time.Time // when the client last began to connect
	Err           error
	Aborted       bool // by the client, on purpose
}

// Failed reports an error that the client did not cause.
func (o Outcome) Failed() bool { return o.Err != nil && !o.Aborted }

// Overlaps reports whether the request was in flight at some moment of a period.
func (o Outcome) Overlaps(from, to time.Time) bool {
	return !o.Ended.Before(from) && !o.Began.After(to)
}

func (o Outcome) String() string {
	const clock = "15:04:05.000"
	return fmt.Sprintf("%s request %d (%d bytes up, %d down) from %s to %s, backend %q: %v", o.Flow,
		o.Request.ID, o.Request.Up, o.Request.Down, o.Began.Format(clock), o.Ended.Format(clock), o.Backend, o.Err)
}

// A Result is a run's outcomes, in the order in which they ended.
type Result struct {
	Outcomes    []Outcome
	Connections int
	// Repeated counts requests sent again after a GOAWAY or REFUSED_STREAM.
	Repeated int
}

// Where gives the outcomes that pass a test.
func (r Result) Where(keep func(Outcome) bool) (kept []Outcome) {
	for _, o := range r.Outcomes {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// Failures gives the requests that failed.
func (r Result) Failures() []Outcome { return r.Where(Outcome.Failed) }

// Check passes if requests were sent, none failed, and [Result.Audit] passes.
func (r Result) Check(ledger *wire.Ledger) error {
	return r.CheckExcept(ledger, func(Outcome) bool { return false })
}

// CheckExcept is Check, with some failures excused. Corruption never is.
func (r Result) CheckExcept(ledger *wire.Ledger, excused func(Outcome) bool) error {
	if len(r.Outcomes) == 0 {
		return errors.New("no request was sent")
	}
	failures := r.Where(func(o Outcome) bool { return o.Failed() && (errors.Is(o.Err, wire.ErrCorrupt) || !excused(o)) })
	return errors.Join(r.complain("failed", failures), r.Audit(ledger))
}

// Audit passes if each answered request reached a backend, and none did so twice or corrupted.
func (r Result) Audit(ledger *wire.Ledger) error {
	seen := ledger.Entries()
	return errors.Join(
		r.complain("reached the backends more than once", r.Where(func(o Outcome) bool { return seen[o.Request.ID].Arrivals > 1 })),
		r.complain("reached a backend corrupted", r.Where(func(o Outcome) bool { return seen[o.Request.ID].Corrupt > 0 })),
		r.complain("were answered, but are in no ledger", r.Where(func(o Outcome) bool { return o.Err == nil && seen[o.Request.ID].Arrivals == 0 })))
}

func (r Result) complain(what string, outcomes []Outcome) error {
	if len(outcomes) == 0 {
		return nil
	}
	text := fmt.Sprintf("%d of %d requests %s:", len(outcomes), len(r.Outcomes), what)
	for _, o := range outcomes[:min(len(outcomes), 12)] {
		text += "\n  " + o.String()
	}
	return errors.New(text)
}

// Slowest gives the longest time that any of the requests took.
func Slowest(outcomes []Outcome) (longest time.Duration) {
	for _, o := range outcomes {
		longest = max(longest, o.Ended.Sub(o.Began))
	}
	return longest.Round(time.Millisecond)
}

// String gives the figures. Bytes are those of bodies that were checked, both ways.
func (r Result) String() string {
	var bytes int64
	for _, o := range r.Outcomes {
		if o.Err == nil {
			bytes += o.Request.Up + o.Request.Down
		}
	}
	return fmt.Sprintf("requests=%d bytes=%d connections=%d failures=%d repeated=%d slowest=%v",
		len(r.Outcomes), bytes, r.Connections, len(r.Failures()), r.Repeated, Slowest(r.Outcomes))
}
