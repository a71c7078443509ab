package matcher

import (
	"fmt"
	"slices"
)

// Table holds the compiled rules of one hostname. It is immutable, and safe
// for concurrent lookups.
//
// Exact paths go first, then regex paths (the longest expression first), then
// prefixes (the longest first); then a method, most headers and most query
// parameters; then the senior bundle, and the earlier entry in it.
// Match.PathRank overrides the order of paths.
//
// Exact and prefix paths are normalised as Scratch.Path does, and a prefix's
// trailing slash is ignored. A regex sees the normalised path. Of one match's
// conditions with equivalent names, only the first counts.
//
// A lookup's cost depends on the request and on the conditions that it
// satisfies, not on the number of rules. The exception is regular expressions:
// each is indexed by its leading literal text and by one other literal that all
// its matches contain. Those that both fit may all have to be run, unless
// another condition of their rules has already failed.
type Table[T any] struct {
	index index[T]
	tally tally
	watch *watch[T] // nil if no value is Guarded
}

// Compile builds a table of entries that are in tie-break order. It fails only for
// a match that fails Validate.
func Compile[T any](entries []Entry[T]) (*Table[T], error) {
	for i := range entries {
		if err := entries[i].Match.Validate(); err != nil {
			return nil, fmt.Errorf("match %d: %w", i, err)
		}
	}
	return new(Table[T]).edited(nil, sourcesOf([]*Bundle[T]{{Entries: slices.Clone(entries)}})), nil
}

// Edited returns a table without some of t's bundles and with some new ones, whose
// matches must pass Validate. It compiles only the rules that share a path with theirs,
// all regex paths counting as one. It takes and returns nil for a table with no entries.
func (t *Table[T]) Edited(gone, coming []*Bundle[T]) *Table[T] {
	if t == nil {
		t = new(Table[T])
	}
	if t = t.edited(sourcesOf(gone), sourcesOf(coming)); t.tally.entries == 0 {
		return nil
	}
	return t
}

func (t *Table[T]) edited(gone, coming []source[T]) *Table[T] {
	next := &Table[T]{index: t.index.edited(gone, coming, false), tally: t.tally}
	for _, s := range gone {
		next.tally.add(&s.entry().Match, s.isGuarded(), -1)
	}
	for _, s := range coming {
		next.tally.add(&s.entry().Match, s.isGuarded(), +1)
	}
	next.watch = t.watch.edited(next, gone, coming)
	return next
}

// Bundles lists those that have entries, the senior one first.
func (t *Table[T]) Bundles() (bundles []*Bundle[T]) {
	for m := range t.index.members() {
		if m.source.position == 0 {
			bundles = append(bundles, m.source.bundle)
		}
	}
	slices.SortFunc(bundles, func(a, b *Bundle[T]) int { return a.Compare(b.Seniority) })
	return bundles
}
