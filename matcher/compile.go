package matcher

import (
	"cmp"
	"fmt"
	"slices"
)

// Compile builds the table of one hostname. Entries come in tie-break order:
// oldest route first, then by route name, then by rule. Ahead of that order go
// exact paths, then regex paths (the longest expression first), then prefixes
// (the longest first); then a method, most headers and most query parameters.
//
// Exact and prefix paths are normalised as Scratch.Path does, and a prefix's
// trailing slash is ignored. A regex sees the normalised path. Of one match's
// conditions with equivalent names, only the first counts.
//
// Compile fails only for a match that fails Validate. It does not keep entries.
func Compile[T any](entries []Entry[T]) (*Table[T], error) {
	parser := ruleParser{tests: make([]test, 0, countTests(entries))}
	rules := make([]rule, len(entries))
	for i := range entries {
		rules[i].entry = int32(i)
		if err := parser.parse(&entries[i].Match, &rules[i]); err != nil {
			return nil, fmt.Errorf("match %d: %w", i, err)
		}
	}
	table := &Table[T]{index: index{names: parser.names}, values: make([]T, len(rules)+1)}
	order := testOrder{rules: rules}
	for i, r := range bestFirst(rules) {
		place := rank(len(rules) - i)
		table.values[place] = entries[r.entry].Value
		table.index.root(r).add(order.sorted(r.tests), place)
	}
	return table, nil
}

func countTests[T any](entries []Entry[T]) (n int) {
	for i := range entries {
		m := &entries[i].Match
		n += len(m.Headers) + len(m.Query) + min(len(m.Method), 1)
		if m.PathKind == PathRegex {
			n++
		}
	}
	return n
}

func bestFirst(rules []rule) []*rule {
	sorted := make([]*rule, len(rules))
	for i := range rules {
		sorted[i] = &rules[i]
	}
	slices.SortFunc(sorted, byPrecedence)
	return sorted
}

// testOrder arranges each rule's tests for the trie. Any order gives the same
// answers. Exact tests go first, as they cost one hash however many rules make
// them, and by attribute, so that rules share nodes. Patterns follow, starting
// with the one whose literal singles out the fewest rules.
type testOrder struct {
	rules []rule
	uses  map[literalUse]int // counted when first needed
}

type literalUse struct {
	attribute attribute
	literal   string
}

func (o *testOrder) sorted(tests []test) []test {
	slices.SortFunc(tests, func(a, b test) int {
		switch {
		case a.pattern != nil && b.pattern != nil:
			return cmp.Or(o.rivals(a)-o.rivals(b), int(a.attribute-b.attribute))
		case a.pattern != nil:
			return 1
		case b.pattern != nil:
			return -1
		}
		return int(a.attribute - b.attribute)
	})
	return tests
}

// rivals counts the rules that test t's attribute with the same literal.
func (o *testOrder) rivals(t test) int {
	if o.uses == nil {
		o.uses = countLiterals(o.rules)
	}
	return o.uses[literalUse{t.attribute, t.pattern.literal}]
}

func countLiterals(rules []rule) map[literalUse]int {
	uses := make(map[literalUse]int, len(rules))
	for i := range rules {
		for _, t := range rules[i].tests {
			if t.pattern != nil {
				uses[literalUse{t.attribute, t.pattern.literal}]++
			}
		}
	}
	return uses
}
