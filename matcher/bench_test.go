package matcher

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
)

var ruleCounts = []int{10, 1000, 10000}

func benchmarkLookups(b *testing.B, router *Router[int], requests []Request) {
	var scratch Scratch
	router.Lookup(&requests[0], &scratch) // to warm the scratch
	b.ReportAllocs()
	next := 0
	for b.Loop() {
		router.Lookup(&requests[next], &scratch)
		if next++; next == len(requests) {
			next = 0
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for _, s := range indexedShapes {
		for _, n := range ruleCounts {
			b.Run(sprint("%s/%d", s.name, n), func(b *testing.B) {
				router, requests := s.workload(b, n, 4096)
				benchmarkLookups(b, router, requests)
			})
		}
	}
}

func BenchmarkLookupUnindexedRegex(b *testing.B) {
	for _, n := range ruleCounts {
		b.Run(sprint("%d", n), func(b *testing.B) {
			router, requests := sharedLiteral.workload(b, n, 64)
			benchmarkLookups(b, router, requests)
		})
	}
}

func BenchmarkLookupHosts(b *testing.B) {
	for _, pattern := range []string{"www", "*"} {
		for _, n := range ruleCounts {
			b.Run(sprint("%s/%d", pattern, n), func(b *testing.B) {
				tables := map[string]*Table[int]{}
				for i := range n {
					tables[sprint("%s.site-%d.example.com", pattern, i)] = mustCompile(b, numbered(prefix("/api")))
				}
				requests := make([]Request, 4096)
				for i := range requests {
					requests[i] = Request{Host: sprint("www.site-%d.example.com", i*7919%n), Path: "/api/items"}
				}
				benchmarkLookups(b, NewRouter(tables), requests)
			})
		}
	}
}

// largeRequests returns a router, and requests with about n parts that all
// concern its rules and satisfy none.
func largeRequests(t testing.TB, n int) (*Router[int], map[string]Request) {
	var matches []Match
	for i := range 1000 {
		matches = append(matches,
			Match{Headers: is(sprint("h%d", i), "no")}, Match{Query: is(sprint("q%d", i), "no")},
			Match{Path: strings.Repeat("/a", i%20), Method: "PUT"},
			Match{Headers: like("Cookie", sprint("[0-9]+%s.*", strings.Repeat("a", 1+i%20)))})
	}
	var distinct, interleaved lines
	var query strings.Builder
	for i := range n {
		distinct = append(distinct, sprint("H%d", i), "some-value")
		interleaved = append(interleaved, sprint("H%d", i%2), "some-value")
		query.WriteString(sprint("%%71%d=%%41b&", i%1000))
	}
	table := mustCompile(t, numbered(matches...))
	return NewRouter(map[string]*Table[int]{"": table, "*.a.a": table}), map[string]Request{
		"distinct-headers": {Path: "/", Headers: distinct},
		"repeated-headers": {Path: "/", Headers: interleaved},
		"literals":         {Path: "/", Headers: lines{"Cookie", strings.Repeat("a", n)}},
		"query":            {Path: "/", Query: query.String()},
		"segments":         {Path: strings.Repeat("/a", n)},
		"labels":           {Path: "/", Host: strings.Repeat("a.", n) + "a"},
	}
}

func BenchmarkLookupLargeRequest(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		router, requests := largeRequests(b, n)
		for _, name := range slices.Sorted(maps.Keys(requests)) {
			b.Run(sprint("%s/%d", name, n), func(b *testing.B) {
				benchmarkLookups(b, router, []Request{requests[name]})
			})
		}
	}
}

// BenchmarkEdit replaces one rule. It costs more with their number only where they share a path.
func BenchmarkEdit(b *testing.B) {
	for _, s := range indexedShapes {
		for _, n := range []int{3000, 30000} {
			b.Run(sprint("%s/%d", s.name, n), func(b *testing.B) {
				entries := s.entries(n)
				last := []*Bundle[int]{{Seniority: Seniority{FullName: "last"}, Entries: entries[n-1:]}}
				table := mustCompile(b, entries[:n-1]).Edited(nil, last)
				b.ReportAllocs()
				for b.Loop() {
					table.Edited(last, last)
				}
			})
		}
	}
}

// BenchmarkCompile recompiles a hostname while its previous table is in use.
func BenchmarkCompile(b *testing.B) {
	for _, s := range indexedShapes {
		for _, n := range []int{3000, 30000} {
			b.Run(sprint("%s/%d", s.name, n), func(b *testing.B) {
				entries := s.entries(n)
				previous := mustCompile(b, entries)
				b.ReportAllocs()
				for b.Loop() {
					mustCompile(b, entries)
				}
				runtime.KeepAlive(previous)
			})
		}
	}
}

func BenchmarkPath(b *testing.B) {
	for _, c := range []struct{ name, path string }{
		{"clean", "/api/v1/service-12/items/34567.json"},
		{"escaped", "/api/v1/service-12/caf%c3%a9/%7Euser"},
		{"dots-1000", strings.Repeat("/a", 500) + strings.Repeat("/%2e.", 500)},
		{"dots-10000", strings.Repeat("/a", 5000) + strings.Repeat("/%2e.", 5000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var scratch Scratch
			for b.Loop() {
				scratch.Reset()
				scratch.Path(c.path)
			}
		})
	}
}

func BenchmarkHost(b *testing.B) {
	var scratch Scratch
	for b.Loop() {
		scratch.Host("www.example.com:8080")
	}
}
