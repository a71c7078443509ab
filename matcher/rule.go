package matcher

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// rule is a Match in canonical form.
type rule struct {
	standing
	path  string
	tests []test // all but an exact or prefix path
}

// standing is what of a rule counts in the order of precedence.
type standing struct {
	pathRank                     uint64
	pathLength                   int32
	methods, headers, parameters int32 // how many tests of each sort
	kind                         PathKind
}

var kindPrecedence = [...]int{PathExact: 0, PathRegex: 1, PathPrefix: 2}

// Step is a stage in the order of precedence.
type Step uint8

// The steps, in the order that they are taken.
const (
	ByPathRank Step = iota
	ByPathKind
	ByPathLength
	ByMethod
	ByHeaders
	ByQuery
	ByEntry
)

// compare puts the rule that wins first, and names the step that decides.
// HTTPRouteRule.Matches orders by exact path, longest prefix, method, most headers,
// most query parameters, and then as the entries are, which is left to the caller.
// It leaves regex paths to us: they come between exact and prefix ones, the longest
// expression first, so that a catch-all such as "/.*" yields to more specific ones
// whatever their routes' age.
func compare(a, b *standing) (int, Step) {
	ranked := a.pathRank != 0 || b.pathRank != 0
	switch {
	case a.pathRank != b.pathRank:
		return cmp.Compare(b.pathRank, a.pathRank), ByPathRank
	case !ranked && a.kind != b.kind:
		return kindPrecedence[a.kind] - kindPrecedence[b.kind], ByPathKind
	case !ranked && a.pathLength != b.pathLength:
		return int(b.pathLength - a.pathLength), ByPathLength
	case a.methods != b.methods:
		return int(b.methods - a.methods), ByMethod
	case a.headers != b.headers:
		return int(b.headers - a.headers), ByHeaders
	case a.parameters != b.parameters:
		return int(b.parameters - a.parameters), ByQuery
	}
	return 0, ByEntry
}

// Validate reports why Compile would refuse the match: a regular expression
// that is malformed or too large, a path that does not start with "/", or a
// condition without a name.
func (m Match) Validate() error {
	var p ruleParser
	return p.parse(&m, new(rule))
}

// ruleParser turns the matches of one table into rules.
type ruleParser struct {
	names   vocabulary
	tests   []test // of all a group's rules, to save allocations
	scratch Scratch
}

func (p *ruleParser) parse(m *Match, r *rule) (err error) {
	start := len(p.tests)
	r.kind, r.pathRank = m.PathKind, m.PathRank
	if r.path, err = p.path(m); err != nil {
		return fmt.Errorf("path: %w", err)
	}
	r.pathLength = int32(len(r.path))
	if m.Method != "" {
		r.methods = 1
		p.tests = append(p.tests, test{attribute: methodAttribute, value: m.Method})
	}
	if r.headers, err = p.conditions(m.Headers, p.header); err != nil {
		return fmt.Errorf("header %w", err)
	}
	if r.parameters, err = p.conditions(m.Query, p.parameter); err != nil {
		return fmt.Errorf("query parameter %w", err)
	}
	r.tests = p.tests[start:]
	return nil
}

func (p *ruleParser) path(m *Match) (string, error) {
	switch {
	case m.PathKind > PathRegex:
		return "", fmt.Errorf("unknown kind %d", m.PathKind)
	case m.PathKind == PathRegex:
		return m.Path, p.addTest(pathAttribute, Condition{Value: m.Path, Regex: true})
	case m.PathKind == PathPrefix && (m.Path == "" || m.Path[0] == '/'):
		return canonicalPrefix(m.Path), nil
	case strings.HasPrefix(m.Path, "/"):
		return canonicalPath(m.Path), nil
	}
	return "", fmt.Errorf(`%q does not start with "/"`, m.Path)
}

// conditions adds a test for the first condition of each name, and counts them.
func (p *ruleParser) conditions(all []Condition, number func(name string) attribute) (int32, error) {
	start := len(p.tests)
	for _, c := range all {
		if c.Name == "" {
			return 0, errors.New("has no name")
		}
		a := number(c.Name)
		if slices.ContainsFunc(p.tests[start:], func(t test) bool { return t.attribute == a }) {
			continue
		}
		if err := p.addTest(a, c); err != nil {
			return 0, fmt.Errorf("%q: %w", c.Name, err)
		}
	}
	return int32(len(p.tests) - start), nil
}

func (p *ruleParser) header(name string) attribute {
	p.scratch.Reset()
	return p.names.headers.number(p.scratch.text.lower(name), firstHeader)
}

func (p *ruleParser) parameter(name string) attribute {
	return p.names.parameters.number(name, firstParameter)
}

func (p *ruleParser) addTest(a attribute, c Condition) (err error) {
	t := test{attribute: a, value: c.Value}
	if c.Regex {
		if t.pattern, err = patterns.get(c.Value); err != nil {
			return fmt.Errorf("regular expression %#q: %w", c.Value, err)
		}
	}
	p.tests = append(p.tests, t)
	return nil
}
