package matcher

import (
	"cmp"
	"slices"
)

// spareNames is how far a small vocabulary may grow before it is cleared of unused names.
const spareNames = 64

// edited returns x with the groups that the entries touch compiled again. With fold,
// which must be the same at every edit, their paths count as lower case.
func (x index[T]) edited(gone, coming []source[T], fold bool) index[T] {
	e := editor[T]{index: x, fold: fold, parser: ruleParser{names: cmp.Or(x.names, noNames).borrowed()}}
	e.apply(gone, coming)
	if e.names = cmp.Or(x.names, noNames); e.parser.names.grown() {
		e.names = new(e.parser.names)
	}
	switch size := int32(e.names.size()); {
	case x.names == nil:
		e.namesAtFirst = size
	case size > 2*x.namesAtFirst+spareNames: // names outlive their rules, as groups share the numbers
		return index[T]{}.edited(nil, e.sources(), fold)
	}
	return e.index
}

// editor changes its copy of an index, and nothing that the copy shares.
type editor[T any] struct {
	index[T]
	fold   bool
	parser ruleParser

	// These serve one group after another.
	members []member[T]
	rules   []rule
}

// address says which group a rule is in.
type address struct {
	kind PathKind
	path string // empty for a regex
}

func (e *editor[T]) apply(gone, coming []source[T]) {
	arrivals, leaving := make(map[address][]source[T], len(coming)), make(map[source[T]]bool, len(gone))
	for _, s := range gone {
		arrivals[e.count(s, -1)], leaving[s] = nil, true
	}
	for _, s := range coming {
		at := e.count(s, +1)
		arrivals[at] = append(arrivals[at], s)
	}
	exact, prefixes := map[string]*group[T]{}, map[string]*group[T]{}
	e.prefixLengths = slices.Clone(e.prefixLengths)
	for at, sources := range arrivals {
		switch {
		case at.kind == PathExact:
			exact[at.path] = e.regroup(e.exact.Get(at.path), leaving, sources)
		case at.kind == PathRegex:
			e.regex = e.regroup(e.regex, leaving, sources)
		case at.path == "":
			e.everyPath = e.regroup(e.everyPath, leaving, sources)
		default:
			before := e.prefixes.Get(at.path)
			prefixes[at.path] = e.regroup(before, leaving, sources)
			e.countPrefix(len(at.path), oneIf(prefixes[at.path] != nil)-oneIf(before != nil))
		}
	}
	e.exact, e.prefixes = e.exact.With(exact), e.prefixes.With(prefixes)
}

// count notes that an entry comes or goes, and says where.
func (e *editor[T]) count(s source[T], delta int32) address {
	m := e.match(s)
	e.ranked += delta * oneIf(m.PathRank != 0)
	if m.PathKind == PathRegex {
		return address{kind: PathRegex}
	}
	path, _ := e.parser.path(&m) // regroup leaves out a match that is not valid
	return address{m.PathKind, path}
}

func (e *editor[T]) match(s source[T]) Match {
	m := s.entry().Match
	if e.fold && m.hasCapitals() {
		m.Path = new(Scratch).Fold(canonicalPath(m.Path))
	}
	return m
}

func (e *editor[T]) regroup(before *group[T], leaving map[source[T]]bool, coming []source[T]) *group[T] {
	e.members, e.rules, e.parser.tests = e.members[:0], e.rules[:0], e.parser.tests[:0]
	if before != nil {
		for _, m := range slices.Backward(before.members) { // which leaves little to sort
			if !leaving[m.source] {
				e.add(m.source)
			}
		}
	}
	for _, s := range coming {
		e.add(s)
	}
	return newGroup(e.members, e.rules)
}

func (e *editor[T]) add(s source[T]) {
	var r rule
	if m := e.match(s); e.parser.parse(&m, &r) == nil {
		e.members, e.rules = append(e.members, member[T]{s.entry().Value, r.standing, s}), append(e.rules, r)
	}
}

func (e *editor[T]) countPrefix(length int, delta int32) {
	i := e.shorterThan(length)
	if i == e.shorterThan(length+1) {
		e.prefixLengths = slices.Insert(e.prefixLengths, i, prefixLength{length: int32(length)})
	}
	if e.prefixLengths[i].prefixes += delta; e.prefixLengths[i].prefixes == 0 {
		e.prefixLengths = slices.Delete(e.prefixLengths, i, i+1)
	}
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}
