package matcher

import (
	"iter"
	"slices"
	"strings"

	"sluice.dev/sluice/matcher/cow"
)

// Guarded is a value with checks that no other spelling of its paths may avoid.
type Guarded interface{ Guarded() bool }

// Caution says which readings of a path could reach a host's Guarded values.
type Caution uint8

// A host with no Guarded value has none of these.
const (
	MindSpelling Caution = 1 << iota // those of Scratch.Readings, and lower case
	MindCapitals                     // a rule has some, so even a path in lower case has a second reading
	MindSlash                        // a trailing one decides whether a Guarded value matches
)

// tally counts a table's entries, by what its watch must know of them.
type tally struct {
	entries  int32
	total    int32 // that match every request
	capitals int32 // in an exact or prefix path
	guarded  int32
	slashed  int32 // of the guarded, those that are not prefixes
}

func (t *tally) add(m *Match, guarded bool, delta int32) {
	t.entries += delta
	t.total += delta * oneIf(m.matchesAll())
	t.capitals += delta * oneIf(m.hasCapitals())
	t.guarded += delta * oneIf(guarded)
	t.slashed += delta * oneIf(guarded && m.PathKind != PathPrefix)
}

func (s source[T]) isGuarded() bool {
	value, ok := any(s.entry().Value).(Guarded)
	return ok && value.Guarded()
}

// hasCapitals goes by the canonical path, in which "%41" is one.
func (m *Match) hasCapitals() bool {
	if m.PathKind == PathRegex {
		return false
	}
	path := canonicalPath(m.Path)
	return strings.ToLower(path) != path
}

func (m *Match) matchesAll() bool {
	return m.PathKind == PathPrefix && len(m.Path) <= len("/") && m.Method == "" && len(m.Headers)+len(m.Query) == 0
}

// watch is the part of a Table that has Guarded values.
type watch[T any] struct {
	guarded cow.Map[source[T], bool]
	caution Caution
	folded  index[T] // with its paths in lower case
}

// edited returns the watch of a table whose tally and index have had the edit. It takes
// and returns nil if no value is Guarded.
func (w *watch[T]) edited(table *Table[T], gone, coming []source[T]) *watch[T] {
	if table.tally.guarded == 0 {
		return nil
	}
	if w == nil {
		w = new(watch[T])
	}
	next := &watch[T]{w.guardedAfter(gone, coming), table.tally.caution(), table.index}
	switch {
	case next.caution&w.caution&MindCapitals != 0:
		next.folded = w.folded.edited(gone, coming, true)
	case next.caution&MindCapitals != 0:
		next.folded = index[T]{}.edited(nil, table.index.sources(), true)
	}
	return next
}

func (w *watch[T]) guardedAfter(gone, coming []source[T]) cow.Map[source[T], bool] {
	changes := map[source[T]]bool{}
	for i, s := range slices.Concat(gone, coming) {
		if s.isGuarded() {
			changes[s] = i >= len(gone)
		}
	}
	return w.guarded.With(changes)
}

func (t *tally) caution() Caution {
	return MindSpelling | MindCapitals*Caution(oneIf(t.capitals > 0)) | MindSlash*Caution(oneIf(t.slashed > 0))
}

// watches yields those of the tables that a request to host can fall to.
func (r *Router[T]) watches(host string) iter.Seq[*watch[T]] {
	return func(yield func(*watch[T]) bool) {
		for table := range r.tables.Matching(host) {
			if table.watch != nil && !yield(table.watch) || table.tally.total > 0 {
				return
			}
		}
	}
}

// Caution is zero unless some request to host could win a Guarded value.
func (r *Router[T]) Caution(host string) (caution Caution) {
	if r.guarded > 0 {
		for w := range r.watches(host) {
			caution |= w.caution
		}
	}
	return caution
}

// AnyGuarded reports whether f holds for one of a host's Guarded values.
func (r *Router[T]) AnyGuarded(host string, f func(T) bool) bool {
	for w := range r.watches(host) {
		for s := range w.guarded.All() {
			if f(s.entry().Value) {
				return true
			}
		}
	}
	return false
}

// LookupFolded is Lookup for a server that ignores case, and so reads the request's
// path as folded. A table with no Guarded value keeps what it matches as it is spelled.
func (r *Router[T]) LookupFolded(req *Request, folded string, scratch *Scratch) (value T, ok bool) {
	spelled := req.Path
	for table := range r.tables.Matching(req.Host) {
		index := &table.index
		if req.Path = spelled; table.watch != nil {
			index, req.Path = &table.watch.folded, folded
		}
		if value, ok = index.lookup(req, &scratch.search); ok {
			break
		}
	}
	req.Path = spelled
	return value, ok
}
