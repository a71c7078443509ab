package matcher

import "iter"

// Router holds the tables of one listener's hostnames.
type Router[T any] struct {
	tables  *Hosts[*Table[T]]
	guarded bool // some table has a watch
}

// NewRouter takes tables by hostname pattern, as NewHosts does.
func NewRouter[T any](tables map[string]*Table[T]) *Router[T] {
	r := &Router[T]{tables: NewHosts(tables)}
	for _, table := range tables {
		r.guarded = r.guarded || table.watch != nil
	}
	return r
}

// Lookup returns the value of the rule that wins a request. It tries the most
// specific hostname first, and falls back to the less specific ones. Strings
// that came from scratch stay valid.
func (r *Router[T]) Lookup(req *Request, scratch *Scratch) (value T, ok bool) {
	for table := range r.tables.Matching(req.Host) {
		if value, ok = table.lookup(req, &scratch.search); ok {
			break
		}
	}
	return value, ok
}

// All yields the value of every entry with its hostname pattern. Those of one
// hostname come together, in order of precedence.
func (r *Router[T]) All() iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for pattern, table := range r.tables.All() {
			for place := len(table.values) - 1; place > int(noRule); place-- {
				if !yield(pattern, table.values[place]) {
					return
				}
			}
		}
	}
}
