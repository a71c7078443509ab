package matcher

import (
	"cmp"
	"maps"
	"slices"
)

// fewPatterns is how many patterns are not worth an innerIndex.
const fewPatterns = 4

// candidate is a pattern, and the rules that require it.
type candidate = item[*pattern, node]

// innerIndex tells apart patterns that have the same prefix. It files each
// under one of its inner literals, and runs those whose literal a value has.
type innerIndex struct {
	prefixLength int
	literals     dictionary
	candidates   [][]*candidate // by literal, best first
}

// newInnerIndex takes candidates best first. They must not move afterwards.
func newInnerIndex(all []candidate) *innerIndex {
	byLiteral := fileByRarestLiteral(all)
	literals := slices.Sorted(maps.Keys(byLiteral))
	x := &innerIndex{len(all[0].key.prefix), newDictionary(literals), make([][]*candidate, len(literals))}
	for i, literal := range literals {
		x.candidates[i] = byLiteral[literal]
	}
	return x
}

func fileByRarestLiteral(all []candidate) map[string][]*candidate {
	uses := make(map[string]int, len(all))
	for i := range all {
		for _, literal := range all[i].key.inner {
			uses[literal]++
		}
	}
	byLiteral := make(map[string][]*candidate, len(all))
	for i := range all {
		literal := rarest(all[i].key.inner, uses)
		byLiteral[literal] = append(byLiteral[literal], &all[i])
	}
	return byLiteral
}

// rarest prefers, among equals, the longest literal, which fewer values have.
func rarest(literals []string, uses map[string]int) string {
	if len(literals) == 0 {
		return endOfValue // which every value has
	}
	return slices.MinFunc(literals, func(a, b string) int { return cmp.Or(uses[a]-uses[b], len(b)-len(a)) })
}

// search takes a value that, folded, starts with the patterns' prefix. Folding
// never lengthens a text, so it skips no more than that prefix.
func (x *innerIndex) search(s *search, value string) {
	found := x.literals.find(value[x.prefixLength:], &s.findings)
	slices.SortFunc(found, func(a, b int32) int {
		return cmp.Compare(x.candidates[b][0].value.best, x.candidates[a][0].value.best)
	})
	for _, literal := range found {
		for _, c := range x.candidates[literal] {
			if !s.try(c, value) {
				break
			}
		}
	}
	s.findings.pop(len(found))
}

// try searches a candidate's rules if value matches its pattern. It returns
// false if they cannot win, in which case no worse candidate's can.
func (s *search) try(c *candidate, value string) bool {
	if c.value.best <= s.winner {
		return false
	}
	if c.key.matches(value) {
		c.value.search(s)
	}
	return true
}
