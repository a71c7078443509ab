package matcher

import (
	"strings"
	"testing"
)

// get makes a request from a target, and header names and values in turn.
func get(target string, headers ...string) Request {
	path, query, _ := strings.Cut(target, "?")
	_, path = new(Scratch).Path(path)
	req := Request{Method: "GET", Path: path, Query: query}
	if headers != nil {
		req.Headers = lines(headers)
	}
	return req
}

func TestOneMatch(t *testing.T) {
	type requests = []Request
	for name, c := range map[string]struct {
		match            Match
		accepts, refuses requests
	}{
		"zero":           {Match{}, requests{get("/"), get("/a?b"), {Path: "*"}, {}}, nil},
		"prefix":         {prefix("/abc"), requests{get("/abc"), get("/abc/"), get("/abc/def")}, requests{get("/abcd"), get("/ABC"), get("/abc%2Fd")}},
		"trailing slash": {prefix("/abc/"), requests{get("/abc"), get("/abc/def")}, requests{get("/abcd")}},
		"exact":          {exact("/abc"), requests{get("/abc"), get("//x/../%61bc")}, requests{get("/abc/"), get("/Abc"), get("/abcd")}},
		"respelt rule":   {exact("/%7eme//café"), requests{get("/~me/caf%c3%a9")}, requests{get("/~me/cafe")}},
		"method":         {Match{Method: "GET"}, requests{get("/")}, requests{{Method: "HEAD"}, {Method: "get"}}},
		"header": {
			Match{Path: "/foo", Headers: is("Version", "v1")},
			requests{get("/foo", "vERSION", "v1")},
			requests{get("/foo"), get("/foo", "version", "V1"), get("/", "version", "v1"), get("/foo?Version=v1")},
		},
		"repeated header": {
			Match{Headers: is("a", "1,,3", "b", "x,y")},
			requests{get("/", "a", "1", "b", "x", "A", "", "b", "y", "a", "3"), get("/", "a", "1,,3", "b", "x,y")},
			requests{get("/", "a", "1,,3", "b", "y", "b", "x")},
		},
		"absent is not empty": {Match{Headers: like("a", ".*"), Query: like("q", ".*")}, requests{get("/?q", "a", "")}, requests{get("/?q"), get("/", "a", "")}},
		"equivalent names":    {Match{Headers: is("foo", "1", "Foo", "2")}, requests{get("/", "foo", "1")}, requests{get("/", "Foo", "2")}},
		"query": {
			Match{Query: is("a b", "é+&")},
			requests{get("/?a%20b=%C3%a9+%26"), get("/?x&&a%20b=é%2B%26&a%20b=2")},
			requests{get("/?a%20b=2&a%20b=é+%26"), get("/?A%20b=é+%26"), get("/?a+b=é+%26"), get("/?x;a%20b=é+%26")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			router := anyHostRouter(t, c.match)
			for want, all := range map[int]requests{0: c.accepts, none: c.refuses} {
				for _, req := range all {
					if got := winner(router, req, new(Scratch)); got != want {
						t.Errorf("%+v: got %d, want %d", req, got, want)
					}
				}
			}
		})
	}
}

func TestPrecedence(t *testing.T) {
	req := get("/a/b?p=1&q=1", "x", "1", "y", "1")
	bestToWorst := []Match{
		{PathKind: PathExact, Path: "/a/b", Method: "GET"},
		exact("/a/b"),
		regex("/a/[a-z]+"),
		{PathKind: PathRegex, Path: "/.*", Method: "GET"},
		regex("/.*"),
		prefix("/a/b"),
		{Path: "/a", Method: "GET"},
		{Path: "/a/", Headers: is("x", "1", "y", "1")},
		{Path: "/a", Headers: like("x", "."), Query: is("p", "1")},
		{Path: "/a", Headers: is("x", "1", "X", "ignored")},
		{Path: "/a", Query: is("p", "1", "q", "1")},
		{Path: "/a", Query: is("p", "1", "p", "ignored")},
		prefix("/a"),
		{Method: "GET", Headers: is("x", "1", "y", "1")},
	}
	for i, better := range bestToWorst {
		for _, worse := range bestToWorst[i+1:] {
			if got := winner(anyHostRouter(t, worse, better), req, new(Scratch)); got != 1 {
				t.Errorf("%+v does not beat the older %+v", better, worse)
			}
		}
	}
}

func TestTiesGoToTheFirstEntry(t *testing.T) {
	req := get("/a", "x", "1", "y", "1")
	for _, pair := range [][2]Match{
		{prefix("/a"), prefix("/a/")},
		{regex("/a*"), regex("/.*")},
		{{Headers: is("x", "1")}, {Headers: like("y", "1")}},
	} {
		for _, router := range []*Router[int]{anyHostRouter(t, pair[0], pair[1]), anyHostRouter(t, pair[1], pair[0])} {
			if got := winner(router, req, new(Scratch)); got != 0 {
				t.Errorf("%+v: got %d", pair, got)
			}
		}
	}
}

func TestRouterFallsBackToLessSpecificHosts(t *testing.T) {
	router := NewRouter(map[string]*Table[int]{
		"a.example.com": mustCompile(t, []Entry[int]{{prefix("/a"), 0}}),
		"*.example.com": mustCompile(t, []Entry[int]{{exact("/a"), 1}, {prefix("/b"), 2}}),
		"*.com":         mustCompile[int](t, nil),
		"":              mustCompile(t, []Entry[int]{{exact("/b"), 3}, {prefix("/c"), 4}}),
	})
	for path, want := range map[string]int{"/a": 0, "/b": 2, "/c": 4, "/d": none} {
		if got := winner(router, Request{Host: "a.example.com", Path: path}, new(Scratch)); got != want {
			t.Errorf("%s: got %d, want %d", path, got, want)
		}
	}
}

func TestBadMatchesAreNamed(t *testing.T) {
	for want, m := range map[string]Match{
		"path: regular expression `a)|(b`":                regex("a)|(b"),
		"header \"X\": regular expression `[`":            {Headers: like("X", "[")},
		"query parameter \"q\": regular expression `(?=`": {Query: like("q", "(?=")},
		"over the limit of 5000":                          regex(strings.Repeat(".{1000}", 6)),
		`"a" does not start with "/"`:                     prefix("a"),
		`"" does not start with "/"`:                      exact(""),
		"header has no name":                              {Headers: is("", "1")},
		"unknown kind 3":                                  {PathKind: 3},
	} {
		_, fromCompile := Compile(numbered(m))
		for _, err := range []error{m.Validate(), fromCompile} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}
