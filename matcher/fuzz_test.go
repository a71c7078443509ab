package matcher

import (
	"regexp"
	"strings"
	"testing"
)

func checkPath(t failer, raw string) {
	wantForward, wantMatch := slowPath(raw)
	var scratch Scratch
	scratch.Path("/earlier/./text") // which ".." must not climb into
	if forward, match := scratch.Path(raw); forward != wantForward || match != wantMatch {
		t.Fatalf("Path(%q) = %q, %q; want %q, %q", raw, forward, match, wantForward, wantMatch)
	}
	// A rewrite counts segments in one spelling and trims them from the other.
	for n := range min(4, PrefixSegments(raw)+1) {
		if got, want := slowRespell(TrimSegments(wantForward, n)), TrimSegments(wantMatch, n); got != want {
			t.Fatalf("%q less %d segments: %q when forwarded, but %q when matched", raw, n, got, want)
		}
	}
}

// checkRegexes puts the expressions in one table, the first ranking highest.
func checkRegexes(t failer, exprs, values []string) {
	var matches []Match
	for _, expr := range exprs {
		matches = append(matches, Match{Headers: like("h", expr)})
	}
	router := anyHostRouter(t, matches...)
	for _, value := range values {
		req := Request{Path: "/", Headers: lines{"h", value}}
		if got, want := winner(router, req, new(Scratch)), slowWinner(matches, req); got != want {
			t.Fatalf("%q among %q: got %d, want %d", value, exprs, got, want)
		}
	}
}

// crowded adds enough spellings of an expression for them to get an innerIndex.
func crowded(expr string) []string {
	exprs := []string{expr}
	for i := range fewPatterns {
		exprs = append(exprs, "(?-"+strings.Repeat("i", i+1)+")"+expr)
	}
	return exprs
}

func FuzzPath(f *testing.F) {
	for _, c := range pathCases {
		f.Add(c.raw[1:])
	}
	f.Fuzz(func(t *testing.T, path string) { checkPath(t, "/"+path) })
}

func FuzzHost(f *testing.F) {
	for authority := range hostCases {
		f.Add(authority)
	}
	f.Fuzz(func(t *testing.T, authority string) {
		if got, want := new(Scratch).Host(authority), slowHost(authority); got != want {
			t.Fatalf("Host(%q) = %q, want %q", authority, got, want)
		}
	})
}

func FuzzQuery(f *testing.F) {
	f.Add("a=1&%62=%32&b=3")
	f.Add("&&=&a&%&b=%2")
	matches := []Match{{Query: is("a", "1", "b", "2")}, {Query: like("b", "%.*")}, {Query: is("a", "")}}
	router := anyHostRouter(f, matches...)
	f.Fuzz(func(t *testing.T, query string) {
		req := Request{Path: "/", Query: query}
		if got, want := winner(router, req, new(Scratch)), slowWinner(matches, req); got != want {
			t.Fatalf("%q: got %d, want %d", query, got, want)
		}
	})
}

func FuzzRegex(f *testing.F) {
	for _, c := range regexCases {
		f.Add(c.expr, c.accepts)
		f.Add(c.expr, c.refuses)
	}
	f.Fuzz(func(t *testing.T, expr, value string) {
		_, want := regexp.Compile(expr)
		switch got := regex(expr).Validate(); {
		case got == nil && want == nil:
			// The reference's time is the product of both lengths, and the fuzzer takes ten seconds for a hang.
			longest := max(64, 100_000/(len(expr)+1))
			values := []string{value[:min(len(value), longest)], expr[:min(len(expr), longest)]}
			checkRegexes(t, []string{expr}, values)
			checkRegexes(t, crowded(expr), values)
		case got == nil || want == nil && !strings.Contains(got.Error(), "over the limit"):
			t.Fatalf("%q: Validate says %v, but regexp says %v", expr, got, want)
		}
	})
}
