package matcher

import (
	"fmt"
	"slices"
)

// Compile builds the table of one hostname. Entries come in tie-break order:
// oldest route first, then by route name, then by rule. Ahead of that order go
// exact paths, then regex paths (the longest expression first), then prefixes
// (the longest first); then a method, most headers and most query parameters.
// Match.PathRank overrides the order of paths.
//
// Exact and prefix paths are normalised as Scratch.Path does, and a prefix's
// trailing slash is ignored. A regex sees the normalised path. Of one match's
// conditions with equivalent names, only the first counts.
//
// Compile fails only for a match that fails Validate. It does not keep entries.
func Compile[T any](entries []Entry[T]) (*Table[T], error) {
	table, err := compile(entries)
	if err != nil {
		return nil, err
	}
	table.total = slices.ContainsFunc(entries, matchesAll)
	table.watch, err = newWatch(table, entries)
	return table, err
}

func compile[T any](entries []Entry[T]) (*Table[T], error) {
	parser := ruleParser{tests: make([]test, 0, countTests(entries))}
	rules := make([]rule, len(entries))
	for i := range entries {
		rules[i].entry = int32(i)
		if err := parser.parse(&entries[i].Match, &rules[i]); err != nil {
			return nil, fmt.Errorf("match %d: %w", i, err)
		}
	}
	table := &Table[T]{index: index{names: parser.names}, values: make([]T, len(rules)+1)}
	orderTests(rules)
	var unfinished []*patternIndex
	for i, r := range bestFirst(rules) {
		place := rank(len(rules) - i)
		table.values[place] = entries[r.entry].Value
		table.index.root(r, place).add(r.tests, place, &unfinished)
	}
	for _, x := range unfinished {
		x.root.finish()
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
