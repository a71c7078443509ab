package matcher

import (
	"iter"
	"sort"

	"sluice.dev/sluice/matcher/cow"
)

// index leads from a path to the groups of its rules. The zero index is empty.
type index[T any] struct {
	exact cow.Map[string, *group[T]]
	// regex has the path as one more test, so that rules whose expressions
	// cannot be indexed can still be told apart by their other conditions.
	regex         *group[T]
	prefixes      cow.Map[string, *group[T]] // without a trailing slash
	prefixLengths []prefixLength             // ascending
	everyPath     *group[T]                  // the prefix "/"
	names         *vocabulary
	namesAtFirst  int32 // their size when the index was last built whole
	ranked        int32 // how many rules have a PathRank
}

// prefixLength counts the prefixes that have one length.
type prefixLength struct{ length, prefixes int32 }

// shorterThan gives how many of the lengths are.
func (x *index[T]) shorterThan(length int) int {
	return sort.Search(len(x.prefixLengths), func(i int) bool { return int(x.prefixLengths[i].length) >= length })
}

// lookup visits paths in their usual order of precedence, so that a winner
// spares it the rest unless a PathRank could say otherwise.
func (x *index[T]) lookup(req *Request, s *search) (value T, ok bool) {
	s.begin(req, x.names)
	var winner *member[T]
	if !x.exact.Empty() {
		winner = x.exact.Get(req.Path).challenge(nil, s)
	}
	if x.regex != nil && x.isOpen(winner) {
		winner = x.regex.challenge(winner, s)
	}
	if winner = x.searchPrefixes(req.Path, winner, s); x.isOpen(winner) {
		winner = x.everyPath.challenge(winner, s)
	}
	if s.names = nil; winner == nil { // an idle loop must not keep a replaced table alive
		return value, false
	}
	return winner.value, true
}

func (x *index[T]) isOpen(winner *member[T]) bool { return winner == nil || x.ranked > 0 }

// searchPrefixes hashes only the leading segments of path that are as long as
// some prefix, so a path of thousands of segments costs no more than another.
func (x *index[T]) searchPrefixes(path string, winner *member[T], s *search) *member[T] {
	for i := x.shorterThan(len(path)+1) - 1; i >= 0 && x.isOpen(winner); i-- {
		if end := int(x.prefixLengths[i].length); end == len(path) || path[end] == '/' {
			winner = x.prefixes.Get(path[:end]).challenge(winner, s)
		}
	}
	return winner
}

// members yields every rule, in no order.
func (x *index[T]) members() iter.Seq[*member[T]] {
	return func(yield func(*member[T]) bool) {
		more := true
		visit := func(_ string, g *group[T]) bool {
			for i := 0; more && g != nil && i < len(g.members); i++ {
				more = yield(&g.members[i])
			}
			return more
		}
		x.exact.All()(visit)
		visit("", x.regex)
		x.prefixes.All()(visit)
		visit("", x.everyPath)
	}
}

func (x *index[T]) sources() (all []source[T]) {
	for m := range x.members() {
		all = append(all, m.source)
	}
	return all
}
