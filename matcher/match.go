// Package matcher finds the rule that wins a request. Rules are compiled into
// immutable tables whose lookups allocate nothing and do not slow down as
// rules are added.
package matcher

// PathKind says how a Match compares paths.
type PathKind uint8

// The kinds of path match.
const (
	PathPrefix PathKind = iota
	PathExact
	PathRegex
)

// Match is a conjunction of conditions on a request. The zero Match accepts
// every request.
type Match struct {
	PathKind PathKind
	Path     string
	// PathRank, unless it is zero, stands for the path's kind and length in the
	// order of precedence. The higher one wins, and any beats a match with none.
	PathRank uint64
	Method   string // empty for any
	Headers  []Condition
	Query    []Condition
}

// Condition requires a header or query parameter to have a value.
type Condition struct {
	Name  string
	Value string
	Regex bool // Value is an RE2 expression for the whole value
}

// Entry pairs a Match with what it selects.
type Entry[T any] struct {
	Match Match
	Value T
}

// Headers gives a request's header lines in order. Names are in any case.
type Headers interface {
	Len() int
	At(i int) (name, value string)
}

// Request is what a lookup sees.
type Request struct {
	Host    string // from Scratch.Host
	Method  string
	Path    string // from Scratch.Path
	Query   string // as sent, without the "?"
	Headers Headers
}
