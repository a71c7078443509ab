package track

import (
	"reflect"
	"slices"
	"strings"
)

// Index is a Table for values that are looked up by something other than
// their own name, so that a key may have several. The zero Index is empty.
type Index[K comparable, V any] struct {
	groups Table[K, []Member[V]]
	keys   map[string][]K
}

// Member is one value of an Index.
type Member[V any] struct {
	Name  string
	Value V
}

// Get returns the members under key, in order of name, and makes the reader
// due when they change. The slice is valid until the next Put.
func (x *Index[K, V]) Get(r *Reader, key K) []Member[V] {
	members, _ := x.groups.Get(r, key)
	return members
}

// Peek returns the members under key, for use outside a computation.
func (x *Index[K, V]) Peek(key K) []Member[V] {
	members, _ := x.groups.Peek(key)
	return members
}

// Put files a named value under the given keys and no others.
func (x *Index[K, V]) Put(name string, value V, keys []K) {
	for _, key := range x.keys[name] {
		if !slices.Contains(keys, key) {
			x.replace(key, name)
		}
	}
	for _, key := range keys {
		x.replace(key, name, Member[V]{name, value})
	}
	if x.keys == nil {
		x.keys = map[string][]K{}
	}
	if x.keys[name] = keys; len(keys) == 0 {
		delete(x.keys, name)
	}
}

// replace puts one member or none where name belongs in a group. It does so in
// place, as a group may have thousands.
func (x *Index[K, V]) replace(key K, name string, with ...Member[V]) {
	e := x.groups.entry(key)
	at, found := slices.BinarySearchFunc(e.value, name, func(m Member[V], name string) int {
		return strings.Compare(m.Name, name)
	})
	end := at
	if found {
		end++
	}
	if !slices.EqualFunc(e.value[at:end], with, func(a, b Member[V]) bool { return reflect.DeepEqual(a, b) }) {
		e.wakeReaders()
	}
	e.value = slices.Replace(e.value, at, end, with...)
	e.present = len(e.value) > 0
	e.removeIfUnused()
}
