// Package wake lets any goroutine tell a loop that there is work.
package wake

// Signal has room for one, so that raising it never blocks, and a burst is received once.
type Signal chan struct{}

// New returns a Signal that is not raised.
func New() Signal { return make(Signal, 1) }

// Raise has the next receive succeed.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
