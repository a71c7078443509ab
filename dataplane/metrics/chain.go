package metrics

import (
	"iter"
	"slices"
	"sync/atomic"
)

// chain is a short list that one goroutine at a time extends while any may read it.
type chain[K comparable, V any] struct{ first atomic.Pointer[link[K, V]] }

type link[K comparable, V any] struct {
	key   K
	next  *link[K, V]
	value V
}

// of finds a key's value or adds it, having called prepare unless that is nil.
func (c *chain[K, V]) of(key K, prepare func(*V)) *V {
	for l := c.first.Load(); l != nil; l = l.next {
		if l.key == key {
			return &l.value
		}
	}
	l := &link[K, V]{key: key, next: c.first.Load()}
	if prepare != nil {
		prepare(&l.value)
	}
	c.first.Store(l)
	return &l.value
}

func (c *chain[K, V]) all() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for l := c.first.Load(); l != nil && yield(l.key, &l.value); {
			l = l.next
		}
	}
}

// tally is the sum of the loops' counters for one key.
type tally[K comparable] struct {
	key K
	n   uint64
}

func addTally[K comparable](tallies []tally[K], key K, n uint64) []tally[K] {
	if i := slices.IndexFunc(tallies, func(t tally[K]) bool { return t.key == key }); i >= 0 {
		tallies[i].n += n
		return tallies
	}
	return append(tallies, tally[K]{key, n})
}
