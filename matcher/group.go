package matcher

import (
	"slices"
	"sort"
)

// group holds the rules of one path, or all of a table's regex paths. It is the part
// of a table that an edit compiles again.
type group[T any] struct {
	root    node
	members []member[T] // the worst first, so that a rank is one more than a position
}

type member[T any] struct {
	value T
	standing
	source source[T]
}

// byPrecedence puts the rule that wins first.
func byPrecedence[T any](a, b *member[T]) int {
	if order, _ := compare(&a.standing, &b.standing); order != 0 {
		return order
	}
	return a.source.compare(b.source)
}

// challenge returns the best of the rules here that the request passes, if that beats
// the winner so far, and else that winner. Both it and the group may be nil.
func (g *group[T]) challenge(winner *member[T], s *search) *member[T] {
	if g == nil {
		return winner
	}
	beaten := noRule
	if winner != nil {
		beaten = g.beatenBy(winner)
	}
	s.winner = beaten
	if g.root.search(s); s.winner == beaten {
		return winner
	}
	return &g.members[s.winner-1]
}

// beatenBy gives the rank of the best rule here that loses to one from elsewhere.
func (g *group[T]) beatenBy(rival *member[T]) rank {
	wins := func(i int) bool { return byPrecedence(&g.members[i], rival) < 0 }
	if !wins(len(g.members) - 1) {
		return g.root.best
	}
	return rank(sort.Search(len(g.members), wins))
}

// newGroup takes each member's rule at the same position. It returns nil if there are none.
func newGroup[T any](members []member[T], rules []rule) *group[T] {
	if len(members) == 0 {
		return nil
	}
	orderTests(rules)
	g := allocateGroup[T](len(members))
	var unfinished []*patternIndex
	for i, at := range bestFirst(members) {
		place := rank(len(members) - i)
		g.members[place-1] = members[at]
		g.root.add(rules[at].tests, place, &unfinished)
	}
	for _, x := range unfinished {
		x.root.finish()
	}
	return g
}

// allocateGroup keeps the usual lone member beside its group, which saves a lookup a cache miss.
func allocateGroup[T any](members int) *group[T] {
	if members > 1 {
		return &group[T]{members: make([]member[T], members)}
	}
	both := new(struct {
		group[T]
		lone [1]member[T]
	})
	both.members = both.lone[:]
	return &both.group
}

func bestFirst[T any](members []member[T]) []int {
	positions := make([]int, len(members))
	for i := range positions {
		positions[i] = i
	}
	slices.SortFunc(positions, func(a, b int) int { return byPrecedence(&members[a], &members[b]) })
	return positions
}
