package matcher

import (
	"cmp"
	"slices"
)

// orderTests arranges each rule's tests for the trie. Any order gives the same
// answers; this one keeps the trie small and runs few expressions.
func orderTests(rules []rule) {
	if !slices.ContainsFunc(rules, func(r rule) bool { return len(r.tests) > 1 }) {
		return
	}
	sizes := groupTests(rules)
	for i := range rules {
		slices.SortFunc(rules[i].tests, func(a, b test) int {
			return cmp.Or(cmp.Compare(a.turn(sizes), b.turn(sizes)), cmp.Compare(a.attribute, b.attribute))
		})
	}
}

// turn is lower for a test that should come earlier. Exact tests cost one hash
// however many rules make them, so they go first, from the most common, which
// lets rules share nodes. Patterns follow, from the one whose literals leave
// the fewest rules to try; of equals, one that needs only its prefix is cheaper.
func (t test) turn(groupSizes []int32) int32 {
	if t.pattern == nil {
		return -groupSizes[t.group]
	}
	return 2*groupSizes[t.group] + int32(min(len(t.pattern.inner), 1))
}

// groupTests gives one group to tests that the indexes cannot tell apart, and
// returns the size of each group.
func groupTests(rules []rule) (sizes []int32) {
	groups := make(map[indexKey]int32, len(rules))
	for i := range rules {
		for j := range rules[i].tests {
			t := &rules[i].tests[j]
			group, known := groups[t.indexKey()]
			if !known {
				group, sizes = int32(len(sizes)), append(sizes, 0)
				groups[t.indexKey()] = group
			}
			t.group = group
			sizes[group]++
		}
	}
	return sizes
}

type indexKey struct {
	attribute attribute
	isPattern bool
	text      string
}

func (t test) indexKey() indexKey {
	if t.pattern == nil {
		return indexKey{t.attribute, false, t.value}
	}
	return indexKey{t.attribute, true, t.pattern.outline}
}
