package matcher

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// piece is part of an expression, with texts that it matches or nearly does.
type piece struct {
	expr  string
	texts []string
}

var (
	openings = []piece{{"", []string{""}}, {"a", []string{"a"}}, {"(?i)ks", []string{"Ks", "\u212a\u017f"}}}
	wild     = []piece{
		{".*", []string{"", "a", "ab", "aab", "é", "\xff", "\xe2\x84", "\x80\x81"}},
		{"[a-k]+", []string{"a", "ba", "k"}},
		{".", []string{"b", "\u212a", "\xc3"}},
	}
	anyPiece = append([]piece{
		{"a", []string{"a", "A"}},
		{"b", []string{"b"}},
		{"ab", []string{"ab"}},
		{"aab", []string{"aab"}},
		{"Bak", []string{"Bak"}},
		{"(?i:sk)", []string{"sk", "SK", "\u017f\u212a"}},
		{"\u212a", []string{"\u212a", "k"}},
		{"(?i:aéb)", []string{"aéb", "AÉB"}},
		{`a\x{fffd}`, []string{"a\xff", "a\ufffd"}},
		{`\x{81}`, []string{"\u0081", "\x81"}},
		{"(ab|ka)", []string{"ab", "ka"}},
		{"(?:abk|ab)", []string{"abk", "ab"}},
		{"(ba)?", []string{"", "ba"}},
		{"(?:ka)*", []string{"", "kaka"}},
		{"(a.b)+", []string{"akb", "aabakb"}},
		{"(?:bk){0,2}", []string{"", "bkbk"}},
		{"(?:kb){2,}", []string{"kbkb", "kbkbkb"}},
		{`\b-`, []string{"-"}},
		{"(?m:$\n^)", []string{"\n"}},
		{"$", []string{""}},
	}, wild...)
)

// drawCrowd draws expressions that have one prefix, and a value made for each.
func drawCrowd(t *rapid.T, size int) (exprs, values []string) {
	opening := rapid.SampledFrom(openings).Draw(t, "opening")
	for range size {
		parts := []piece{opening, rapid.SampledFrom(wild).Draw(t, "gap")}
		var expr, value string
		for _, p := range append(parts, rapid.SliceOfN(rapid.SampledFrom(anyPiece), 1, 4).Draw(t, "pieces")...) {
			expr, value = expr+p.expr, value+oneOf(p.texts...).Draw(t, "text")
		}
		exprs, values = append(exprs, expr), append(values, value)
	}
	return exprs, values
}

// The second table pairs the expressions, so that one innerIndex is searched
// while the findings of another are in use.
func TestCrowdedRegexesAgreeWithSlowOnes(t *testing.T) {
	var scratch Scratch
	rapid.Check(t, func(t *rapid.T) {
		const size = 2 * fewPatterns
		exprs, values := drawCrowd(t, size)
		checkRegexes(t, exprs, values)

		var matches []Match
		for _, i := range rapid.Permutation(count(size*size)).Draw(t, "order")[:size*size*3/4] {
			matches = append(matches, Match{Headers: append(like("g", exprs[i/size]), like("h", exprs[i%size])...)})
		}
		router := anyHostRouter(t, matches...)
		for range 3 {
			req := get("/", "g", oneOf(values...).Draw(t, "g"), "h", oneOf(values...).Draw(t, "h"))
			if got, want := winner(router, req, &scratch), slowWinner(matches, req); got != want {
				t.Fatalf("%q among %+v: got %d, want %d", req.Headers, matches, got, want)
			}
		}
	})
}

func count(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

func TestDictionaryFindsEachWordOnce(t *testing.T) {
	var memory findings
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(joined(oneOf("a", "a", "b", "c"), 1, 5, ""), 1, 20).Draw(t, "words")
		words = slices.Compact(slices.Sorted(slices.Values(words)))
		value := joined(oneOf("a", "a", "b", "c", "é"), 5, 30, "").Draw(t, "value")
		want := slices.DeleteFunc(count(len(words)), func(i int32) bool { return !strings.Contains(value, words[i]) })
		d := newDictionary(words)
		if got := slices.Sorted(slices.Values(d.find(value, &memory))); !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, want %v", words, value, got, want)
		}
	})
}

func TestInnerIndexLeavesOneCandidate(t *testing.T) {
	for expr, value := range map[string]string{
		"/api/[a-z]+/svc-%d$":                "/api/eu/svc-123",
		"/api/[a-z]+/svc-%d/.*/longer-text":  "/api/eu/svc-123/7/longer-text",
		"(?i).*(canary)=%d;.*":               "é; CANARY=123; canary=123;",
		"(v1|v2)(?:/tenant-%d/[0-9]+)+(/x)?": "v1/tenant-123/7",
	} {
		table := mustCompile(t, shape{match: func(i int) Match { return regex(sprint(expr, i)) }}.entries(200))
		tree := &table.index.regex.root.branches.find(pathAttribute).patterns.root
		for tree.inner == nil {
			tree = &tree.children[0]
		}
		found := tree.inner.literals.find(value, new(findings))
		if len(found) != 1 || len(tree.inner.candidates[found[0]]) != 1 {
			t.Errorf("%#q on %q: found literals %v, want one with one candidate", expr, value, found)
		}
	}
}
