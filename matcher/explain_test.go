package matcher

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The best match, by Compare, of those whose every Requirement is met must be a table's winner.
func TestExplanationsAgreeWithLookup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		matches, req := rapid.SliceOfN(genRankedMatch, 0, 20).Draw(t, "matches"), genRequest.Draw(t, "request")
		unmet := func(r Requirement) bool {
			met, _, _ := r.Test(&req)
			return !met
		}
		best := none
		for i, m := range matches {
			if order, _ := Compare(m, matches[max(best, 0)]); !slices.ContainsFunc(m.Requirements(), unmet) && (best == none || order < 0) {
				best = i
			}
		}
		if want := winner(anyHostRouter(t, matches...), req, new(Scratch)); best != want {
			t.Fatalf("explained %d, but %d wins", best, want)
		}
	})
}

func TestMatchTextIsCanonical(t *testing.T) {
	a := Match{Path: "/%61/b/", Headers: is("X-B", "2", "x-a", "1", "X-A", "ignored"), Query: like("Q", "1|2")}
	b := Match{Path: "/a//b", Headers: is("X-A", "1", "x-b", "2"), Query: like("Q", "1|2")}
	const want = "path prefix \"/a/b\", header x-a \"1\", header x-b \"2\", query Q regex `1|2`"
	if a.String() != want || b.String() != want {
		t.Errorf("got %s and %s, want %s", a, b, want)
	}
}
