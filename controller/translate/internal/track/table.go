package track

import (
	"iter"
	"reflect"
)

// Table is a map that knows who read each key, whether or not the key had a
// value. Values must not change once stored. The zero Table is empty.
type Table[K comparable, V any] struct {
	entries map[K]*entry[K, V]
}

// entry exists for as long as it has a value or a reader.
type entry[K comparable, V any] struct {
	table   *Table[K, V]
	key     K
	value   V
	present bool
	reads   *read // the latest first
}

// Get returns the value of key, and makes the reader due when that changes.
func (t *Table[K, V]) Get(r *Reader, key K) (value V, ok bool) {
	e := t.entry(key)
	if e.reads == nil || e.reads.reader != r {
		e.addRead(r)
	}
	return e.value, e.present
}

// Peek returns the value of key, for use outside a computation.
func (t *Table[K, V]) Peek(key K) (value V, ok bool) {
	if e := t.entries[key]; e != nil {
		return e.value, e.present
	}
	return value, false
}

// Keys yields the keys that have a value, for use outside a computation.
func (t *Table[K, V]) Keys() iter.Seq[K] {
	return func(yield func(K) bool) {
		for key, e := range t.entries {
			if e.present && !yield(key) {
				return
			}
		}
	}
}

// Put stores a value, or removes the key unless present. It reports whether
// that is a change, which a deeply equal value is not.
func (t *Table[K, V]) Put(key K, value V, present bool) (changed bool) {
	if !present {
		value = *new(V)
	}
	e := t.entry(key)
	changed = e.present != present || !reflect.DeepEqual(e.value, value)
	// An equal value is stored too, so that the old one's memory can go.
	e.value, e.present = value, present
	if changed {
		e.wakeReaders()
	}
	e.removeIfUnused()
	return changed
}

func (t *Table[K, V]) entry(key K) *entry[K, V] {
	e := t.entries[key]
	if e == nil {
		if t.entries == nil {
			t.entries = map[K]*entry[K, V]{}
		}
		e = &entry[K, V]{table: t, key: key}
		t.entries[key] = e
	}
	return e
}

func (e *entry[K, V]) wakeReaders() {
	for read := e.reads; read != nil; read = read.next {
		read.reader.wake()
	}
}

func (e *entry[K, V]) addRead(r *Reader) {
	added := &read{reader: r, earlier: r.lastRead, entry: e, next: e.reads}
	if e.reads != nil {
		e.reads.previous = added
	}
	e.reads, r.lastRead = added, added
}

func (e *entry[K, V]) dropRead(r *read) {
	if r.previous == nil {
		e.reads = r.next
	} else {
		r.previous.next = r.next
	}
	if r.next != nil {
		r.next.previous = r.previous
	}
	e.removeIfUnused()
}

func (e *entry[K, V]) removeIfUnused() {
	if !e.present && e.reads == nil {
		delete(e.table.entries, e.key)
	}
}
