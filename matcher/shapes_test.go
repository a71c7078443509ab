package matcher

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// shape is a family of rules of which the i-th wins the i-th request.
type shape struct {
	name    string
	match   func(i int) Match
	request func(i int) Request
}

var (
	sprint  = fmt.Sprintf
	methods = []string{"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "TRACE", "PATCH"}
)

// withHeaders makes a request that has a typical client's header lines too.
func withHeaders(path string, namesAndValues ...string) Request {
	typical := lines{"Host", "example.com", "User-Agent", "curl/8", "Accept", "*/*", "Accept-Encoding", "gzip"}
	return Request{Method: "GET", Path: path, Headers: append(typical, namesAndValues...)}
}

func withQuery(query string) Request {
	return Request{Method: "GET", Path: "/api/items", Query: query}
}

var indexedShapes = []shape{
	{
		"exact",
		func(i int) Match { return exact(sprint("/api/service-%d/items", i)) },
		func(i int) Request { return withHeaders(sprint("/api/service-%d/items", i)) },
	}, {
		"prefix",
		func(i int) Match { return prefix(sprint("/api/service-%d", i)) },
		func(i int) Request { return withHeaders(sprint("/api/service-%d/items/%d", i, i*7)) },
	}, {
		"prefix-depths",
		func(i int) Match { return prefix(sprint("/t%d%s", i/5, strings.Repeat("/sub", i%5))) },
		func(i int) Request { return withHeaders(sprint("/t%d%s/items/7", i/5, strings.Repeat("/sub", i%5))) },
	}, {
		"header-value",
		func(i int) Match { return Match{Path: "/api", Headers: is("X-Tenant", sprint("tenant-%d", i))} },
		func(i int) Request { return withHeaders("/api/items", "X-Tenant", sprint("tenant-%d", i)) },
	}, {
		"header-name",
		func(i int) Match { return Match{Path: "/api", Headers: is(sprint("X-Flag-%d", i), "on")} },
		func(i int) Request { return withHeaders("/api/items", sprint("X-Flag-%d", i), "on") },
	}, {
		"query-value",
		func(i int) Match { return Match{Path: "/api", Query: is("tenant", sprint("t%d", i))} },
		func(i int) Request { return withQuery(sprint("page=2&tenant=t%d", i)) },
	}, {
		"query-name",
		func(i int) Match { return Match{Path: "/api", Query: is(sprint("flag%d", i), "on")} },
		func(i int) Request { return withQuery(sprint("page=2&flag%d=on", i)) },
	}, {
		"method",
		func(i int) Match { return Match{Path: sprint("/api/service-%d", i/8), Method: methods[i%8]} },
		func(i int) Request { return Request{Path: sprint("/api/service-%d/items", i/8), Method: methods[i%8]} },
	}, {
		"shared-first",
		func(i int) Match {
			return Match{Path: "/api", Headers: is("Env", "prod", "X-Tenant", sprint("t%d", i))}
		},
		func(i int) Request { return withHeaders("/api/items", "Env", "prod", "X-Tenant", sprint("t%d", i)) },
	}, {
		"shared-second",
		func(i int) Match {
			return Match{Path: "/api", Headers: is("X-Tenant", sprint("t%d", i), "Env", "prod")}
		},
		func(i int) Request { return withHeaders("/api/items", "Env", "prod", "X-Tenant", sprint("t%d", i)) },
	}, {
		"regex-path",
		func(i int) Match { return regex(sprint("^/api/service-%d/[0-9]+$", i)) },
		func(i int) Request { return withHeaders(sprint("/api/service-%d/%d", i, i%100)) },
	}, {
		"regex-path-any-case",
		func(i int) Match { return regex(sprint("(?i)/service-%d/.*", i)) },
		func(i int) Request { return withHeaders(sprint("/Service-%d/items", i)) },
	}, {
		"regex-header",
		func(i int) Match { return Match{Path: "/api", Headers: like("X-Tenant", sprint("t%d-[a-z]+", i))} },
		func(i int) Request { return withHeaders("/api/items", "X-Tenant", sprint("t%d-eu", i)) },
	}, {
		"regex-told-apart-by-header",
		func(i int) Match {
			return Match{PathKind: PathRegex, Path: sprint("/api/[a-z]+/%d", i), Headers: like("X-Tenant", sprint("%d-.*", i))}
		},
		func(i int) Request { return withHeaders(sprint("/api/eu/%d", i), "X-Tenant", sprint("%d-eu", i)) },
	}, {
		"regex-path-suffix",
		func(i int) Match { return regex(sprint("/api/[a-z]+/svc-%d", i)) },
		func(i int) Request { return withHeaders(sprint("/api/eu/svc-%d", i)) },
	}, {
		"regex-path-inner",
		func(i int) Match { return regex(sprint("/api/[a-z]+/svc-%d/.*", i)) },
		func(i int) Request { return withHeaders(sprint("/api/eu/svc-%d/items", i)) },
	}, {
		"regex-path-inner-shared-suffix",
		func(i int) Match { return regex(sprint("(?i)/(v1|v2)/svc-%d/[0-9]+/attachments", i)) },
		func(i int) Request { return withHeaders(sprint("/v2/Svc-%d/7/attachments", i)) },
	}, {
		"regex-header-suffix",
		func(i int) Match { return Match{Path: "/api", Headers: like("X-Tenant", sprint(".*-tenant-%d", i))} },
		func(i int) Request { return withHeaders("/api/items", "X-Tenant", sprint("eu-tenant-%d", i)) },
	}, {
		"regex-header-inner",
		func(i int) Match { return Match{Path: "/api", Headers: like("Cookie", sprint(`.*canary=%d\b.*`, i))} },
		func(i int) Request { return withHeaders("/api/items", "Cookie", sprint("id=7; canary=%d; a=b", i)) },
	},
}

// sharedLiteral is the shape that no index helps: the expressions differ only
// within alternatives, so every one may be run.
var sharedLiteral = shape{
	"regex-shared-literal",
	func(i int) Match { return regex(sprint("/api/[a-z]+/(service-%d|old-%[1]d)", i)) },
	func(i int) Request { return withHeaders(sprint("/api/eu/service-%d", i)) },
}

func (s shape) entries(n int) []Entry[int] {
	entries := make([]Entry[int], n)
	for i := range entries {
		entries[i] = Entry[int]{s.match(i), i}
	}
	return entries
}

// workload returns a router of n rules and requests for them in random order,
// having checked each request's answer.
func (s shape) workload(t testing.TB, n, requests int) (*Router[int], []Request) {
	router := NewRouter(map[string]*Table[int]{"example.com": mustCompile(t, s.entries(n))})
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]Request, requests)
	var scratch Scratch
	for i := range all {
		want := random.IntN(n)
		all[i] = s.request(want)
		all[i].Host = "example.com"
		if got, ok := router.Lookup(&all[i], &scratch); !ok || got != want {
			t.Fatalf("%+v: got rule %d, %t; want %d", all[i], got, ok, want)
		}
	}
	return router, all
}
