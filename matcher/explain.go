package matcher

import (
	"fmt"
	"slices"
	"strings"
)

// What follows is for people, not for traffic, and takes matches that pass Validate.

// Part is what a requirement tests.
type Part string

// The parts of a request.
const (
	PathPart   Part = "path"
	MethodPart Part = "method"
	HeaderPart Part = "header"
	QueryPart  Part = "query"
)

// Requirement is one condition of a Match, in canonical form.
type Requirement struct {
	Part Part
	Condition
	Prefix bool // of a path
}

// Requirements lists the conditions that count, the path first.
func (m Match) Requirements() []Requirement {
	r, _ := m.parsed()
	path := Requirement{PathPart, Condition{Value: r.path, Regex: m.PathKind == PathRegex}, m.PathKind == PathPrefix}
	if path.Prefix && path.Value == "" {
		path.Value = "/"
	}
	all := []Requirement{path}
	if m.Method != "" {
		all = append(all, Requirement{Part: MethodPart, Condition: Condition{Value: m.Method}})
	}
	return slices.Concat(all, firstOfEachName(HeaderPart, m.Headers, strings.ToLower), firstOfEachName(QueryPart, m.Query, strings.Clone))
}

func firstOfEachName(part Part, conditions []Condition, canonical func(string) string) (all []Requirement) {
	for _, c := range conditions {
		c.Name = canonical(c.Name)
		all = append(all, Requirement{Part: part, Condition: c})
	}
	slices.SortStableFunc(all, func(a, b Requirement) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b Requirement) bool { return a.Name == b.Name })
}

func (m Match) parsed() (r rule, err error) {
	err = new(ruleParser).parse(&m, &r)
	return r, err
}

// String is the same for two matches only if their canonical forms are.
func (m Match) String() string {
	var texts []string
	for _, r := range m.Requirements() {
		texts = append(texts, r.Subject()+" "+r.Wanted())
	}
	return strings.Join(texts, ", ")
}

// Subject is like "path" or "header x-canary".
func (r Requirement) Subject() string { return strings.TrimSpace(string(r.Part) + " " + r.Name) }

// Wanted is like `prefix "/shop"` or `"true"`.
func (r Requirement) Wanted() string {
	switch {
	case r.Regex:
		return fmt.Sprintf("regex %#q", r.Value)
	case r.Prefix:
		return fmt.Sprintf("prefix %q", r.Value)
	case r.Part == PathPart:
		return fmt.Sprintf("exactly %q", r.Value)
	}
	return fmt.Sprintf("%q", r.Value)
}

// Test looks a request up in a table that has this requirement alone. It also returns
// what the request has in that place, if anything.
func (r Requirement) Test(req *Request) (met bool, got string, present bool) {
	m, tested := r.alone()
	table, err := Compile([]Entry[struct{}]{{Match: m}})
	if err != nil {
		return false, "", false
	}
	var s search
	_, met = table.index.lookup(req, &s)
	s.begin(req, table.index.names)
	got, present = s.value(tested)
	return met, got, present
}

func (r Requirement) alone() (Match, attribute) {
	switch {
	case r.Part == MethodPart:
		return Match{Method: r.Value}, methodAttribute
	case r.Part == HeaderPart:
		return Match{Headers: []Condition{r.Condition}}, firstHeader
	case r.Part == QueryPart:
		return Match{Query: []Condition{r.Condition}}, firstParameter
	case r.Regex:
		return Match{PathKind: PathRegex, Path: r.Value}, pathAttribute
	case r.Prefix:
		return Match{Path: r.Value}, pathAttribute
	}
	return Match{PathKind: PathExact, Path: r.Value}, pathAttribute
}

// Compare orders two matches as Compile does, the winner first, and names the step
// that decides. It gives zero and ByEntry if only the order of entries would.
func Compare(a, b Match) (int, Step) {
	first, _ := a.parsed()
	second, _ := b.parsed()
	return compare(&first.standing, &second.standing)
}
