package matcher

import "slices"

// Table holds the compiled rules of one hostname. It is immutable, and safe
// for concurrent lookups.
//
// A lookup's cost depends on the request and on the conditions that it
// satisfies, not on the number of rules. The exception is regular expressions:
// each is indexed by its leading literal text and by one other literal that all
// its matches contain. Those that both fit may all have to be run, unless
// another condition of their rules has already failed.
type Table[T any] struct {
	index  index
	values []T // by rank

	total bool      // some rule matches every request
	watch *watch[T] // nil if no value is Guarded
}

func (t *Table[T]) lookup(req *Request, s *search) (T, bool) {
	winner := t.index.lookup(req, s)
	return t.values[winner], winner != noRule
}

// index leads from a path to the tries of its rules' other conditions.
type index struct {
	exact keyed[string, node]
	// regex has the path as one more test, so that rules whose expressions
	// cannot be indexed can still be told apart by their other conditions.
	regex         node
	prefixes      keyed[string, node] // without a trailing slash
	prefixLengths []int               // ascending, and each only once
	// bestUpTo has, for each of prefixLengths, the best rule of no longer a prefix.
	bestUpTo  []rank
	everyPath node // the prefix "/"
	names     vocabulary
}

// lookup visits paths in their usual order of precedence, so that a winner
// spares it the rest unless a PathRank says otherwise.
func (x *index) lookup(req *Request, s *search) rank {
	s.begin(req, &x.names)
	if n := x.exact.find(req.Path); n != nil {
		n.search(s)
	}
	if x.regex.best > s.winner {
		x.regex.search(s)
	}
	x.searchPrefixes(req.Path, s)
	if x.everyPath.best > s.winner {
		x.everyPath.search(s)
	}
	s.names = nil // an idle loop must not keep a replaced table alive
	return s.winner
}

// searchPrefixes hashes only the leading segments of path that are as long as
// some prefix, so a path of thousands of segments costs no more than another.
func (x *index) searchPrefixes(path string, s *search) {
	fitting, _ := slices.BinarySearch(x.prefixLengths, len(path)+1)
	for i := fitting - 1; i >= 0 && x.bestUpTo[i] > s.winner; i-- {
		if end := x.prefixLengths[i]; end == len(path) || path[end] == '/' {
			if n := x.prefixes.find(path[:end]); n != nil {
				n.search(s)
			}
		}
	}
}

// root returns the trie for a rule's path. Rules must come best first.
func (x *index) root(r *rule, place rank) *node {
	switch {
	case r.kind == PathExact:
		return x.exact.slot(r.path)
	case r.kind == PathRegex:
		return &x.regex
	case r.path == "":
		return &x.everyPath
	}
	if i, known := slices.BinarySearch(x.prefixLengths, len(r.path)); !known {
		x.prefixLengths = slices.Insert(x.prefixLengths, i, len(r.path))
		if i > 0 {
			place = x.bestUpTo[i-1] // an earlier rule's, and so better
		}
		x.bestUpTo = slices.Insert(x.bestUpTo, i, place)
	}
	return x.prefixes.slot(r.path)
}
