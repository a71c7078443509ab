package matcher

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain makes the property tests repeatable. The command line overrides it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func oneOf(choices ...string) *rapid.Generator[string] { return rapid.SampledFrom(choices) }

func joined(parts *rapid.Generator[string], fewest, most int, separator string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(parts, fewest, most), func(s []string) string { return strings.Join(s, separator) })
}

// The alphabets are small so that rules collide and requests satisfy several.
var (
	genPath      = joined(oneOf("/a", "/a", "/b", "/ab", "/A", "/", "/%61", "/..", "/a%2fb"), 1, 3, "")
	genPathRegex = oneOf("/.*", "/a.*", "^/a/.*$", "/a/[ab]", "/[ab]+", "(?i)/a/.*", "/a|/b", "/ab?", "/a/b.*", ".*/b", "(/a)+", "/a/a")
	genHeader    = oneOf("a", "A", "b", "B", "c", "d", "e", "f", "Ab", "aC")
	genParameter = oneOf("a", "A", "b", "c", "d", "e")
	genValue     = oneOf("1", "1", "1", "2", "12", "1,1", "1,2", "x", "X", "")
	genRegex     = oneOf(".*", "1.*", "1|2", "[12]+", "12?", "1,.+", "(?i)x", "x", "")
	genPair      = oneOf("a=1", "a=2", "%61=%31", "A=1", "b=1", "b=1%2c2", "b", "c=1", "c=x", "d=1", "e=12", "=1", "", "a=%1")
	genMethod    = oneOf("", "", "GET", "POST")
	genPattern   = oneOf("", "a.x", "b.a.x", "*.x", "*.a.x")
	genHost      = oneOf("a.x", "b.a.x", "c.b.a.x", "x", ".x", "*.a.x", "")
)

func genConditions(name *rapid.Generator[string]) *rapid.Generator[[]Condition] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Condition {
		if rapid.Bool().Draw(t, "regex") {
			return Condition{Name: name.Draw(t, "name"), Value: genRegex.Draw(t, "value"), Regex: true}
		}
		return Condition{Name: name.Draw(t, "name"), Value: genValue.Draw(t, "value")}
	}), 0, 2)
}

var genMatch = rapid.Custom(func(t *rapid.T) Match {
	m := rapid.OneOf(
		rapid.Just(Match{}), rapid.Map(genPath, prefix), rapid.Map(genPath, exact), rapid.Map(genPathRegex, regex),
	).Draw(t, "path")
	m.Method = genMethod.Draw(t, "method")
	m.Headers = genConditions(genHeader).Draw(t, "headers")
	m.Query = genConditions(genParameter).Draw(t, "query")
	return m
})

var genRequest = rapid.Custom(func(t *rapid.T) Request {
	req := Request{Host: genHost.Draw(t, "host"), Method: genMethod.Draw(t, "method")}
	_, req.Path = slowPath(genPath.Draw(t, "path"))
	req.Query = joined(genPair, 0, 5, "&").Draw(t, "query")
	var headers lines
	for range rapid.IntRange(0, 8).Draw(t, "lines") {
		headers = append(headers, genHeader.Draw(t, "name"), genValue.Draw(t, "value"))
		req.Headers = headers
	}
	return req
})

var genRankedMatch = rapid.Custom(func(t *rapid.T) Match {
	m := genMatch.Draw(t, "match")
	m.PathRank = rapid.Uint64Range(0, 3).Draw(t, "rank")
	return m
})

var genMatches = rapid.OneOf(
	rapid.SliceOfN(genMatch, 0, 6), rapid.SliceOfN(genMatch, 30, 60), rapid.SliceOfN(genRankedMatch, 30, 60))

func TestLookupAgreesWithSlowMatcher(t *testing.T) {
	type choice struct {
		pattern  string
		position int
	}
	var scratch Scratch // shared, so that anything left from another table shows
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.MapOfN(genPattern, genMatches, 1, 3).Draw(t, "hosts")
		tables := map[string]*Table[choice]{}
		for pattern, matches := range hosts {
			var entries []Entry[choice]
			for i, m := range matches {
				entries = append(entries, Entry[choice]{m, choice{pattern, i}})
			}
			tables[pattern] = mustCompile(t, entries)
		}
		router := NewRouter(tables)
		for _, req := range rapid.SliceOfN(genRequest, 10, 10).Draw(t, "requests") {
			pattern, position := slowLookup(hosts, req)
			got, ok := router.Lookup(&req, &scratch)
			if want := (choice{pattern, position}); ok != (position != none) || ok && got != want {
				t.Fatalf("%+v: got %v, %t; want %v", req, got, ok, want)
			}
		}
	})
}

func TestPathAgreesWithSlowOne(t *testing.T) {
	pieces := oneOf("/", "/", "/", ".", "..", "%2e", "%2E", "%2f", "%", "%2", "%25", "%41", "%c3", "a", "e", "\xe9")
	rapid.Check(t, func(t *rapid.T) {
		for _, path := range rapid.SliceOfN(joined(pieces, 0, 12, ""), 10, 10).Draw(t, "paths") {
			checkPath(t, "/"+path)
		}
	})
}

func TestRegexesAgreeWithSlowOnes(t *testing.T) {
	pieces := oneOf("a", "a", "k", "K", "s", "-", `\.`, ".", "*", "?", "{2}", "|", "^", "$", `\b`, `\B`,
		"(?i)", "(?m)", "(a)", "(", ")", "[ak]", `\Q`, `\E`, "\u212a", "\n")
	valid := joined(pieces, 0, 6, "").Filter(func(expr string) bool { return regex(expr).Validate() == nil })
	value := joined(oneOf("a", "a", "A", "k", "K", "s", "-", ".", "\u212a", "\u017f", "\n", "\xff"), 0, 3, "")
	rapid.Check(t, func(t *rapid.T) {
		checkRegexes(t, rapid.SliceOfN(valid, 1, 8).Draw(t, "expressions"), rapid.SliceOfN(value, 30, 30).Draw(t, "values"))
	})
}
