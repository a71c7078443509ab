// Package cow has a copy-on-write map. An edit copies a few kilobytes however large
// the map is, and a lookup costs about what it does in a built-in one.
package cow

import (
	"hash/maphash"
	"iter"
)

// Map is immutable, and so safe for concurrent use. It holds no zero values: that is
// the value of every absent key. The zero Map is empty.
type Map[K, V comparable] struct{ root node[K, V] }

// node is either a branch, whose children the next bits of a hash choose between, or
// a leaf, which is a hash table with linear probing.
type node[K, V comparable] struct {
	children *[fanOut]node[K, V]
	slots    []slot[K, V]
}

type slot[K, V comparable] struct {
	hash  uint64 // zero if vacant
	key   K
	value V
}

const (
	fanOut   = 32
	leafKeys = 64 // at most
	// fewKeys is how many are quicker to compare than to hash. Their leaf has no vacant slot.
	fewKeys = 4
)

var seed = maphash.MakeSeed()

func hashOf[K comparable](key K) uint64 { return maphash.Comparable(seed, key) | 1<<32 }

// home is where probing starts. It takes the high bits, as branches take the low ones.
func home(hash uint64, slots int) int { return int(hash >> 32 * uint64(slots) >> 32) }

// Get returns the value of key.
func (m *Map[K, V]) Get(key K) (value V) {
	if m.root.children != nil || len(m.root.slots) > fewKeys {
		return m.root.find(hashOf(key), key)
	}
	for i := range m.root.slots {
		if s := &m.root.slots[i]; s.key == key {
			return s.value
		}
	}
	return value
}

func (n *node[K, V]) find(hash uint64, key K) (value V) {
	for rest := hash; n.children != nil; rest /= fanOut {
		n = &n.children[rest%fanOut]
	}
	at := home(hash, len(n.slots))
	for range n.slots {
		if s := &n.slots[at]; s.hash == 0 || s.hash == hash && s.key == key {
			return s.value
		}
		if at++; at == len(n.slots) {
			at = 0
		}
	}
	return value
}

// Empty reports whether the map has no keys.
func (m *Map[K, V]) Empty() bool { return m.root.empty() }

func (n *node[K, V]) empty() bool { return n.children == nil && len(n.slots) == 0 }

// All yields each key with its value, in no order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.root.walk(yield) }
}

func (n *node[K, V]) walk(yield func(K, V) bool) bool {
	for i := 0; n.children != nil && i < fanOut; i++ {
		if !n.children[i].walk(yield) {
			return false
		}
	}
	for i := range n.slots {
		if s := &n.slots[i]; s.hash != 0 && !yield(s.key, s.value) {
			return false
		}
	}
	return true
}
