package matcher

// rank is a rule's place in its group's precedence. The higher one wins.
type rank int32

const noRule rank = 0

// test is one requirement of a rule: an attribute has a value, or else matches
// a pattern.
type test struct {
	attribute attribute
	group     int32 // see groupTests
	value     string
	pattern   *pattern
}

// node is a trie of rules, each spelt as a sequence of tests. A rule takes one
// route through it, so its size is at most the number of tests. A search
// follows every edge whose test the request passes, and finds those edges by
// hashing, not by trying each.
//
//	node ─ attribute ─> branch ─ value or pattern ─> node
//
// Rules are added best first, so edges are in order of their best rule.
type node struct {
	best     rank // of all the rules here and below
	own      rank // of the rule that has no further test
	branches *keyed[attribute, branch]
}

// branch holds a node's edges that test one attribute.
type branch struct {
	best     rank
	values   keyed[string, node]
	patterns *patternIndex
}

// add appends to unfinished the pattern indexes that it creates.
func (n *node) add(tests []test, r rank, unfinished *[]*patternIndex) {
	for _, t := range tests {
		n.best = max(n.best, r)
		if n.branches == nil {
			n.branches = new(keyed[attribute, branch])
		}
		b := n.branches.slot(t.attribute)
		b.best = max(b.best, r)
		n = b.slot(t, unfinished)
	}
	n.best, n.own = max(n.best, r), max(n.own, r)
}

func (b *branch) slot(t test, unfinished *[]*patternIndex) *node {
	if t.pattern == nil {
		return b.values.slot(t.value)
	}
	if b.patterns == nil {
		b.patterns = new(patternIndex)
		*unfinished = append(*unfinished, b.patterns)
	}
	return b.patterns.slot(t.pattern)
}

// search raises s.winner to the best rule here whose tests the request passes.
func (n *node) search(s *search) {
	s.winner = max(s.winner, n.own)
	if n.best <= s.winner {
		return
	}
	branches := n.branches.items
	if len(branches) > fewKeys && len(s.readAll()) < len(branches) {
		n.searchByRequest(s)
		return
	}
	for i := 0; i < len(branches) && branches[i].value.best > s.winner; i++ {
		if value, ok := s.value(branches[i].key); ok {
			branches[i].value.search(s, value)
		}
	}
}

// searchByRequest serves a node that tests more attributes than the request has.
func (n *node) searchByRequest(s *search) {
	for i := range s.fields {
		f := &s.fields[i]
		if b := n.branches.find(f.attribute); b != nil && b.best > s.winner {
			b.search(s, f.value)
		}
	}
}

func (b *branch) search(s *search, value string) {
	if next := b.values.find(value); next != nil {
		next.search(s)
	}
	if b.patterns != nil && b.best > s.winner {
		b.patterns.search(s, value)
	}
}
