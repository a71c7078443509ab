package matcher

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// patternIndex holds the expressions that rules apply to one attribute. Only
// those whose literal starts the attribute's value are run.
type patternIndex struct {
	root           literalTree
	longestLiteral int
}

// literalTree is a radix tree of the patterns' literals. Each level adds its
// initial, which its parent holds, and then its text.
type literalTree struct {
	text     string
	initials []byte
	children []literalTree
	patterns keyed[*pattern, node] // those whose literal ends here, best first
}

// slot returns the node of the rules that require p.
func (x *patternIndex) slot(p *pattern) *node {
	x.longestLiteral = max(x.longestLiteral, len(p.literal))
	tree := &x.root
	for rest := p.literal; rest != ""; rest = rest[1+len(tree.text):] {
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

func (x *patternIndex) search(s *search, value string) {
	x.root.search(s, value, s.text.fold(value, x.longestLiteral))
}

// search tries longer literals first: their rules tend to rank higher, which
// spares running the others. rest is the folded value after t's literal.
func (t *literalTree) search(s *search, value, rest string) {
	if rest != "" {
		if i := bytes.IndexByte(t.initials, rest[0]); i >= 0 {
			if after, ok := strings.CutPrefix(rest[1:], t.children[i].text); ok {
				t.children[i].search(s, value, after)
			}
		}
	}
	for i := range t.patterns.items {
		candidate := &t.patterns.items[i]
		if candidate.value.best <= s.winner {
			return
		}
		if candidate.key.matches(value) {
			candidate.value.search(s)
		}
	}
}

// fold returns up to limit bytes from the start of value as literals spell
// them, which is lower-case ASCII.
func (a *arena) fold(value string, limit int) string {
	start, out := len(*a), *a
	for _, r := range value {
		switch r { // the only other letters that "(?i)" equates with ASCII ones
		case '\u017f':
			r = 's'
		case '\u212a':
			r = 'k'
		}
		if r >= utf8.RuneSelf || len(out)-start == limit {
			break
		}
		out = append(out, lower(byte(r)))
	}
	*a = out
	return out.since(start)
}
