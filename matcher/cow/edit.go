package cow

import "slices"

// From copies a built-in map.
func From[K, V comparable](values map[K]V) Map[K, V] { return Map[K, V]{}.With(values) }

// With returns m with some keys' values replaced. A zero value removes its key.
func (m Map[K, V]) With(changes map[K]V) Map[K, V] {
	edits := make([]slot[K, V], 0, len(changes))
	for key, value := range changes {
		edits = append(edits, slot[K, V]{hashOf(key), key, value})
	}
	return Map[K, V]{m.root.with(edits, changes, 1)}
}

// with takes those of the changes that belong in n. Dividing a hash by used drops the
// bits that led there.
func (n node[K, V]) with(edits []slot[K, V], changes map[K]V, used uint64) node[K, V] {
	if len(edits) == 0 {
		return n
	}
	var children [fanOut]node[K, V]
	if n.children != nil {
		children = *n.children
	} else if edits = n.merged(edits, changes); len(edits) <= leafKeys {
		return newLeaf(edits)
	}
	for i, share := range shareOut(edits, used) {
		children[i] = children[i].with(share, changes, used*fanOut)
	}
	if !slices.ContainsFunc(children[:], func(child node[K, V]) bool { return !child.empty() }) {
		return node[K, V]{}
	}
	return node[K, V]{children: new(children)}
}

// merged returns what a leaf holds after the edits.
func (n node[K, V]) merged(edits []slot[K, V], changes map[K]V) []slot[K, V] {
	edits = slices.DeleteFunc(edits, func(s slot[K, V]) bool { return s.value == *new(V) })
	edits = slices.Grow(edits, len(n.slots)/2)
	for _, s := range n.slots {
		if _, changed := changes[s.key]; s.hash != 0 && !changed {
			edits = append(edits, s)
		}
	}
	return edits
}

func shareOut[K, V comparable](edits []slot[K, V], used uint64) (shares [fanOut][]slot[K, V]) {
	for _, s := range edits {
		i := s.hash / used % fanOut
		shares[i] = append(shares[i], s)
	}
	return shares
}

func newLeaf[K, V comparable](content []slot[K, V]) node[K, V] {
	size := len(content)
	if size > fewKeys {
		size *= 2
	}
	slots := make([]slot[K, V], size)
	for _, s := range content {
		at := home(s.hash, size)
		for slots[at].hash != 0 {
			at = (at + 1) % size
		}
		slots[at] = s
	}
	return node[K, V]{slots: slots}
}

// Since returns the changes that would make m of before. It skips what the two share,
// so it is quick if one came from the other.
func (m Map[K, V]) Since(before Map[K, V]) map[K]V {
	changes := map[K]V{}
	note := func(key K, _ V) bool {
		if value := m.Get(key); value != before.Get(key) {
			changes[key] = value
		}
		return true
	}
	walkUnshared(&m.root, &before.root, note)
	return changes
}

func walkUnshared[K, V comparable](a, b *node[K, V], visit func(K, V) bool) {
	switch {
	case a.children != nil && b.children != nil:
		for i := 0; a.children != b.children && i < fanOut; i++ {
			walkUnshared(&a.children[i], &b.children[i], visit)
		}
	case len(a.slots) == 0 || len(b.slots) == 0 || &a.slots[0] != &b.slots[0]:
		a.walk(visit)
		b.walk(visit)
	}
}
