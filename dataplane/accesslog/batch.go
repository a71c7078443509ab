package accesslog

import (
	"time"

	"sluice.dev/sluice/dataplane/loop"
)

// A Batch is passed on when it is this large, or this old.
const (
	batchBytes = 32 << 10
	batchAge   = 100 * time.Millisecond
)

// Batch gathers one loop's lines, so that few requests meet the Log's lock.
type Batch struct {
	log     *Log
	timer   loop.Timer
	encoder encoder
}

// NewBatch returns the Batch for a loop, which alone may use it while it runs.
func (l *Log) NewBatch(owner *loop.Loop) *Batch {
	b := &Batch{log: l, encoder: encoder{query: l.options.Query, out: make([]byte, 0, batchBytes+atomicWrite)}}
	b.timer.Init(owner, b)
	return b
}

// Wants reports whether an exchange that ended so is to be added.
func (b *Batch) Wants(failed bool) bool { return failed || !b.log.options.ErrorsOnly }

// Add keeps nothing of the entry.
func (b *Batch) Add(e *Entry) {
	if len(b.encoder.out) == 0 {
		b.timer.After(batchAge)
	}
	if b.encoder.entry(e); len(b.encoder.out) >= batchBytes {
		b.Flush()
	}
}

// Flush passes the lines on to the Log.
func (b *Batch) Flush() {
	_, _ = b.log.Write(b.encoder.out) // never fails
	b.encoder.out = b.encoder.out[:0]
	b.timer.Clear()
}

// Expire implements loop.Expirer.
func (b *Batch) Expire() { b.Flush() }
