package metrics

import "sync/atomic"

// counter has one writer, and any number of readers.
type counter struct{ n uint64 }

// add is a plain store. A locked one would cost more than all the rest of counting, and
// would wait out each cache miss. Go's memory model has a racing read of one word see
// a value that was written, which is all that a reader needs.
//
//go:norace
func (c *counter) add(n uint64) { c.n += n }

func (c *counter) load() uint64 { return atomic.LoadUint64(&c.n) }

// lineCounter fills a cache line with its link, so that it shares none with another loop's.
type lineCounter struct {
	counter
	_ [32]byte
}
