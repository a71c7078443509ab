package matcher

import "slices"

// failer is what the tests of both testing and rapid offer.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// lines is header names and values in turn.
type lines []string

func (l lines) Len() int                      { return len(l) / 2 }
func (l lines) At(i int) (name, value string) { return l[2*i], l[2*i+1] }

func exact(path string) Match  { return Match{PathKind: PathExact, Path: path} }
func prefix(path string) Match { return Match{PathKind: PathPrefix, Path: path} }
func regex(path string) Match  { return Match{PathKind: PathRegex, Path: path} }

// is makes exact conditions from names and values in turn.
func is(namesAndValues ...string) (conditions []Condition) {
	for pair := range slices.Chunk(namesAndValues, 2) {
		conditions = append(conditions, Condition{Name: pair[0], Value: pair[1]})
	}
	return conditions
}

func like(name, expr string) []Condition { return []Condition{{Name: name, Value: expr, Regex: true}} }

func mustCompile[T any](t failer, entries []Entry[T]) *Table[T] {
	t.Helper()
	table, err := Compile(entries)
	if err != nil {
		t.Fatalf("Compile: %v", err)
	}
	return table
}

// numbered makes each match select its own position.
func numbered(matches ...Match) []Entry[int] {
	entries := make([]Entry[int], len(matches))
	for i, m := range matches {
		entries[i] = Entry[int]{m, i}
	}
	return entries
}

func anyHostRouter(t failer, matches ...Match) *Router[int] {
	t.Helper()
	return NewRouter(map[string]*Table[int]{"": mustCompile(t, numbered(matches...))})
}

const none = -1

// winner returns the value that a request selects, or none.
func winner(router *Router[int], req Request, scratch *Scratch) int {
	if value, ok := router.Lookup(&req, scratch); ok {
		return value
	}
	return none
}
