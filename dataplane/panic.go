package dataplane

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

var errPanicked = errors.New("an event loop panicked")

// panics counts those that the loops have survived.
type panics struct {
	count atomic.Uint64
	log   rate.Sometimes
}

// panicked logs sparingly, as a client that has found a panic can repeat it.
func (e *Engine) panicked(value any, stack func() []byte) {
	total := e.panics.count.Add(1)
	e.panics.log.Do(func() {
		e.log.Error("survived a panic, which is a bug in Sluice", "panic", fmt.Sprint(value), "total", total, "stack", string(stack()))
	})
}

func newPanics() panics { return panics{log: rate.Sometimes{First: 3, Interval: 10 * time.Second}} }
