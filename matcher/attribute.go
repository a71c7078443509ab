package matcher

import (
	"maps"
	"slices"
	"strings"
)

// attribute numbers, within one table, a part of the request that rules test.
// The lowest bit tells a query parameter from a header.
type attribute int32

const (
	methodAttribute attribute = iota
	pathAttribute
	firstHeader
	firstParameter
	attributeStep = 2
)

func (a attribute) isHeader() bool { return a%attributeStep == firstHeader%attributeStep }

// vocabulary holds the names that a table's rules test.
type vocabulary struct {
	headers    names // in lower case
	parameters names
}

var noNames = new(vocabulary)

// borrowed returns a copy that can take further names without changing v.
func (v vocabulary) borrowed() vocabulary {
	v.headers.shared, v.parameters.shared = true, true
	return v
}

// grown reports whether a borrowed vocabulary has taken any.
func (v *vocabulary) grown() bool { return !v.headers.shared || !v.parameters.shared }

// size is more than any of its attributes.
func (v *vocabulary) size() int {
	return int(firstParameter) + attributeStep*max(len(v.headers.known.items), len(v.parameters.known.items))
}

type names struct {
	known keyed[string, attribute]
	// initials has a bit for the first byte of each name, by the name's
	// length. It dismisses most of a request's names before they are hashed.
	initials [32]uint32
	shared   bool // known is another's
}

// number returns a name's attribute, giving it the next one if it is new.
func (n *names) number(name string, first attribute) attribute {
	if a := n.known.find(name); a != nil {
		return *a
	}
	if n.shared {
		n.known, n.shared = keyed[string, attribute]{slices.Clone(n.known.items), maps.Clone(n.known.position)}, false
	}
	a := first + attributeStep*attribute(len(n.known.items))
	*n.known.slot(strings.Clone(name)) = a
	n.initials[len(name)%32] |= 1 << (name[0] % 32)
	return a
}

// mayHave is false only if no name equals the given one in any case.
func (n *names) mayHave(name string) bool {
	return name != "" && n.initials[len(name)%32]&(1<<(name[0]%32)) != 0
}
