package matcher

// Router holds the tables of one listener's hostnames.
type Router[T any] struct {
	tables *Hosts[*Table[T]]
}

// NewRouter takes tables by hostname pattern, as NewHosts does.
func NewRouter[T any](tables map[string]*Table[T]) *Router[T] {
	return &Router[T]{tables: NewHosts(tables)}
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
