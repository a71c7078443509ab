package matcher

import (
	"iter"
	"slices"
	"strings"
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

// watch is the part of a Table that has Guarded values.
type watch[T any] struct {
	guarded []T
	caution Caution
	folded  *Table[T] // with its paths in lower case
}

// newWatch returns nil if no value is Guarded.
func newWatch[T any](table *Table[T], entries []Entry[T]) (*watch[T], error) {
	w := watch[T]{folded: table}
	for i := range entries {
		if value, ok := any(entries[i].Value).(Guarded); ok && value.Guarded() {
			w.guarded, w.caution = append(w.guarded, entries[i].Value), w.caution|MindSpelling
			if entries[i].Match.PathKind != PathPrefix {
				w.caution |= MindSlash
			}
		}
	}
	if w.caution == 0 {
		return nil, nil
	}
	var err error
	if slices.ContainsFunc(entries, hasCapitals) {
		w.caution |= MindCapitals
		w.folded, err = compile(foldPaths(entries))
	}
	return &w, err
}

func hasCapitals[T any](e Entry[T]) bool {
	return e.Match.PathKind != PathRegex && strings.ToLower(e.Match.Path) != e.Match.Path
}

func foldPaths[T any](entries []Entry[T]) []Entry[T] {
	var scratch Scratch
	entries = slices.Clone(entries)
	for i := range entries {
		if hasCapitals(entries[i]) {
			entries[i].Match.Path = scratch.Fold(canonicalPath(entries[i].Match.Path))
		}
	}
	return entries
}

func matchesAll[T any](e Entry[T]) bool {
	m := &e.Match
	return m.PathKind == PathPrefix && len(m.Path) <= len("/") && m.Method == "" && len(m.Headers)+len(m.Query) == 0
}

// watches yields those of the tables that a request to host can fall to.
func (r *Router[T]) watches(host string) iter.Seq[*watch[T]] {
	return func(yield func(*watch[T]) bool) {
		for table := range r.tables.Matching(host) {
			if table.watch != nil && !yield(table.watch) || table.total {
				return
			}
		}
	}
}

// Caution is zero unless some request to host could win a Guarded value.
func (r *Router[T]) Caution(host string) (caution Caution) {
	if r.guarded {
		for w := range r.watches(host) {
			caution |= w.caution
		}
	}
	return caution
}

// AnyGuarded reports whether f holds for one of a host's Guarded values.
func (r *Router[T]) AnyGuarded(host string, f func(T) bool) bool {
	for w := range r.watches(host) {
		if slices.ContainsFunc(w.guarded, f) {
			return true
		}
	}
	return false
}

// LookupFolded is Lookup for a server that ignores case, and so reads the request's
// path as folded. A table with no Guarded value keeps what it matches as it is spelled.
func (r *Router[T]) LookupFolded(req *Request, folded string, scratch *Scratch) (value T, ok bool) {
	spelled := req.Path
	for table := range r.tables.Matching(req.Host) {
		if req.Path = spelled; table.watch != nil {
			table, req.Path = table.watch.folded, folded
		}
		if value, ok = table.lookup(req, &scratch.search); ok {
			break
		}
	}
	req.Path = spelled
	return value, ok
}
