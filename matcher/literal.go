package matcher

import (
	"bytes"
	"strings"
)

// patternIndex holds the expressions that rules apply to one attribute. Only
// those whose prefix starts the attribute's value are run.
type patternIndex struct {
	root          literalTree
	longestPrefix int
}

// literalTree is a radix tree of the patterns' prefixes. Each level adds its
// initial, which its parent holds, and then its text.
type literalTree struct {
	text     string
	initials []byte
	children []literalTree
	patterns keyed[*pattern, node] // those whose prefix ends here, best first
	inner    *innerIndex           // of patterns, unless they are few
}

// slot returns the node of the rules that require p.
func (x *patternIndex) slot(p *pattern) *node {
	x.longestPrefix = max(x.longestPrefix, len(p.prefix))
	tree := &x.root
	for rest := p.prefix; rest != ""; rest = rest[1+len(tree.text):] {
		tree = tree.childFor(rest[0], rest[1:])
	}
	return tree.patterns.slot(p)
}

// childFor returns a child that has the initial and whose text starts rest,
// adding or splitting one if need be.
func (t *literalTree) childFor(initial byte, rest string) *literalTree {
	i := bytes.IndexByte(t.initials, initial)
	if i < 0 {
		i = len(t.children)
		t.initials = append(t.initials, initial)
		t.children = append(t.children, literalTree{text: rest})
	}
	child := &t.children[i]
	if shared := commonLength(child.text, rest); shared < len(child.text) {
		below := *child
		below.text = child.text[shared+1:]
		*child = literalTree{text: rest[:shared], initials: []byte{child.text[shared]}, children: []literalTree{below}}
	}
	return child
}

func commonLength(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// finish follows the last addition.
func (t *literalTree) finish() {
	if len(t.patterns.items) > fewPatterns {
		t.inner = newInnerIndex(t.patterns.items)
	}
	for i := range t.children {
		t.children[i].finish()
	}
}

func (x *patternIndex) search(s *search, value string) {
	x.root.search(s, value, s.text.fold(value, x.longestPrefix))
}

// search tries longer prefixes first: their rules tend to rank higher, which
// spares running the others. rest is the folded value after t's prefix.
func (t *literalTree) search(s *search, value, rest string) {
	if rest != "" {
		if i := bytes.IndexByte(t.initials, rest[0]); i >= 0 {
			if after, ok := strings.CutPrefix(rest[1:], t.children[i].text); ok {
				t.children[i].search(s, value, after)
			}
		}
	}
	if t.inner != nil {
		if t.patterns.items[0].value.best > s.winner {
			t.inner.search(s, value)
		}
		return
	}
	for i := range t.patterns.items {
		if !s.try(&t.patterns.items[i], value) {
			return
		}
	}
}
