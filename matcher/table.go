package matcher

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Table holds the rules of one hostname.
type Table[T any] struct {
	entries []Entry[T]
	regexps map[string]*regexp.Regexp
}

// Validate reports why Compile would refuse the match.
func (m Match) Validate() error { return m.compileRegexps(map[string]*regexp.Regexp{}) }

func (m Match) compileRegexps(into map[string]*regexp.Regexp) error {
	for _, c := range slices.Concat(m.Headers, m.Query, []Condition{{Value: m.Path, Regex: m.PathKind == PathRegex}}) {
		if c.Regex {
			re, err := regexp.Compile(c.Value)
			if err != nil {
				return fmt.Errorf("regular expression %q: %w", c.Value, err)
			}
			re.Longest()
			into[c.Value] = re
		}
	}
	return nil
}

// Compile builds a table from entries in tie-break order.
func Compile[T any](entries []Entry[T]) (*Table[T], error) {
	t := &Table[T]{entries: slices.Clone(entries), regexps: map[string]*regexp.Regexp{}}
	for i := range t.entries {
		m := &t.entries[i].Match
		m.Headers = firstOfEach(m.Headers, strings.EqualFold)
		m.Query = firstOfEach(m.Query, func(a, b string) bool { return a == b })
		if err := m.compileRegexps(t.regexps); err != nil {
			return nil, err
		}
		switch m.PathKind {
		case PathExact:
			m.Path = canonicalPath(m.Path)
		case PathPrefix:
			m.Path = canonicalPrefix(m.Path)
		}
	}
	slices.SortStableFunc(t.entries, func(x, y Entry[T]) int {
		a, b := &x.Match, &y.Match
		order := [...]int{PathExact: 0, PathRegex: 1, PathPrefix: 2}
		return cmp.Or(order[a.PathKind]-order[b.PathKind], len(b.Path)-len(a.Path),
			min(len(b.Method), 1)-min(len(a.Method), 1), len(b.Headers)-len(a.Headers), len(b.Query)-len(a.Query))
	})
	return t, nil
}

func firstOfEach(all []Condition, same func(a, b string) bool) (first []Condition) {
	for _, c := range all {
		if !slices.ContainsFunc(first, func(f Condition) bool { return same(f.Name, c.Name) }) {
			first = append(first, c)
		}
	}
	return first
}

func (t *Table[T]) lookup(req *Request, s *Scratch) (value T, ok bool) {
	for i := range t.entries {
		if t.matches(&t.entries[i].Match, req, s) {
			return t.entries[i].Value, true
		}
	}
	return value, false
}

func (t *Table[T]) matches(m *Match, req *Request, s *Scratch) bool {
	if m.PathKind == PathPrefix {
		if rest, ok := strings.CutPrefix(req.Path, m.Path); !ok || m.Path != "" && rest != "" && rest[0] != '/' {
			return false
		}
	} else if !t.holds(Condition{Value: m.Path, Regex: m.PathKind == PathRegex}, req.Path) {
		return false
	}
	for _, c := range m.Headers {
		if value, ok := s.header(req, c.Name); !ok || !t.holds(c, value) {
			return false
		}
	}
	for _, c := range m.Query {
		if value, ok := s.parameter(req, c.Name); !ok || !t.holds(c, value) {
			return false
		}
	}
	return m.Method == "" || m.Method == req.Method
}

func (t *Table[T]) holds(c Condition, value string) bool {
	if !c.Regex {
		return c.Value == value
	}
	at := t.regexps[c.Value].FindStringIndex(value)
	return at != nil && at[1]-at[0] == len(value)
}

func (s *Scratch) header(req *Request, want string) (joined string, ok bool) {
	start := len(s.text)
	for i := 0; req.Headers != nil && i < req.Headers.Len(); i++ {
		if name, value := req.Headers.At(i); strings.EqualFold(name, want) {
			if ok {
				s.text = append(s.text, ',')
			}
			s.text, ok = append(s.text, value...), true
		}
	}
	return s.text.since(start), ok
}

func (s *Scratch) parameter(req *Request, want string) (string, bool) {
	for pair := range strings.SplitSeq(req.Query, "&") {
		if name, value, _ := strings.Cut(pair, "="); s.text.unescape(name) == want {
			return s.text.unescape(value), true
		}
	}
	return "", false
}
