package matcher

import (
	"iter"
	"slices"
)

// Router holds the tables of one listener's hostnames.
type Router[T any] struct {
	tables  Hosts[*Table[T]]
	guarded int32 // how many tables have a watch
}

// NewRouter takes tables by hostname pattern, as NewHosts does.
func NewRouter[T any](tables map[string]*Table[T]) *Router[T] { return new(Router[T]).With(tables) }

// With returns a router in which some patterns have other tables, or with nil none.
func (r *Router[T]) With(tables map[string]*Table[T]) *Router[T] {
	watched := func(t *Table[T]) int32 { return oneIf(t != nil && t.watch != nil) }
	next := &Router[T]{*r.tables.With(tables), r.guarded}
	for pattern, table := range tables {
		next.guarded += watched(table) - watched(r.Table(pattern))
	}
	return next
}

// Table returns that of the very pattern, or nil.
func (r *Router[T]) Table(pattern string) *Table[T] { return r.tables.at(pattern) }

// Tables yields each pattern with its table, in no order.
func (r *Router[T]) Tables() iter.Seq2[string, *Table[T]] { return r.tables.All() }

// Lookup returns the value of the rule that wins a request. It tries the most
// specific hostname first, and falls back to the less specific ones. Strings
// that came from scratch stay valid.
func (r *Router[T]) Lookup(req *Request, scratch *Scratch) (value T, ok bool) {
	for table := range r.tables.Matching(req.Host) {
		if value, ok = table.index.lookup(req, &scratch.search); ok {
			break
		}
	}
	return value, ok
}

// All yields the value of every entry with its hostname pattern. Those of one
// hostname come together, in order of precedence.
func (r *Router[T]) All() iter.Seq2[string, T] {
	return r.values(func(x *index[T]) iter.Seq[*member[T]] {
		return slices.Values(slices.SortedFunc(x.members(), byPrecedence))
	})
}

// Unordered is All without the cost of sorting.
func (r *Router[T]) Unordered() iter.Seq2[string, T] { return r.values((*index[T]).members) }

func (r *Router[T]) values(members func(*index[T]) iter.Seq[*member[T]]) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for pattern, table := range r.Tables() {
			for m := range members(&table.index) {
				if !yield(pattern, m.value) {
					return
				}
			}
		}
	}
}
