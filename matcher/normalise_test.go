package matcher

import (
	"slices"
	"strings"
	"testing"
	"unsafe"
)

var pathCases = []struct{ raw, forward, match string }{
	{"/", "/", "/"},
	{"/a/b.html", "/a/b.html", "/a/b.html"},
	{"/.well-known/..a/...", "/.well-known/..a/...", "/.well-known/..a/..."},
	{"/a%20b", "/a%20b", "/a%20b"},
	{"/a/b/c/./../../g", "/a/g", "/a/g"},
	{"/a/b/..", "/a/", "/a/"},
	{"/a/.", "/a/", "/a/"},
	{"/../../a", "/a", "/a"},
	{"/a/%2e%2E/b/.%2e/c/%2e/d", "/c/d", "/c/d"},
	{"/a//../b", "/a/b", "/a/b"},
	{"//a///b//", "//a///b//", "/a/b/"},
	{"/%61%7e%2D", "/%61%7e%2D", "/a~-"},
	{"/a%2f..%2f/b", "/a%2f..%2f/b", "/a%2F..%2F/b"},
	{"/%252e%252e/a", "/%252e%252e/a", "/%252e%252e/a"},
	{"/%%32e/a", "/%%32e/a", "/%2e/a"},
	{"/café/%c3%a9", "/café/%c3%a9", "/caf%C3%A9/%C3%A9"},
	{"/%zz/%a/%", "/%zz/%a/%", "/%zz/%a/%"},
	{"/a/..;x/b", "/a/..;x/b", "/a/..;x/b"},
}

func TestPath(t *testing.T) {
	var scratch Scratch
	for _, c := range pathCases {
		forward, match := scratch.Path(c.raw)
		if forward != c.forward || match != c.match {
			t.Errorf("Path(%q) = %q, %q; want %q, %q", c.raw, forward, match, c.forward, c.match)
		}
		for _, got := range []string{forward, match} {
			if got == c.raw && unsafe.StringData(got) != unsafe.StringData(c.raw) {
				t.Errorf("Path(%q) made a copy of it", c.raw)
			}
		}
	}
}

var hostCases = map[string]string{
	"":                   "",
	"example.com":        "example.com",
	"Example.COM.:8080":  "example.com",
	"example.com:":       "example.com",
	"example.com..":      "example.com.",
	"127.0.0.1:80":       "127.0.0.1",
	"[::1]":              "[::1]",
	"[2001:DB8::A]:8443": "[2001:db8::a]",
	"[::1":               "[::1",
	"\u212a.example":     "\u212a.example",
}

func TestHost(t *testing.T) {
	for authority, want := range hostCases {
		if got := new(Scratch).Host(authority); got != want {
			t.Errorf("Host(%q) = %q, want %q", authority, got, want)
		}
	}
}

func TestScratchStringsLastUntilReset(t *testing.T) {
	var scratch Scratch
	router := anyHostRouter(t, Match{Headers: is("A", "1,2"), Query: is("q", "1")})
	var got, want []string
	for i := range 200 {
		forward, match := scratch.Path(sprint("/x/../%%61%d", i))
		got = append(got, forward, match, scratch.Host(sprint("H%d", i)))
		want = append(want, sprint("/%%61%d", i), sprint("/a%d", i), sprint("h%d", i))
		router.Lookup(&Request{Path: match, Query: "q=%31", Headers: lines{"A", "1", "A", "2"}}, &scratch)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPrefixSegments(t *testing.T) {
	for value, want := range map[string]int{"": 0, "/": 0, "/a": 1, "/a/": 1, "//a//b//": 2, "/a%2Fb": 1, "/a/b/..": 1} {
		if got := PrefixSegments(value); got != want {
			t.Errorf("PrefixSegments(%q) = %d, want %d", value, got, want)
		}
	}
}

func TestTrimSegments(t *testing.T) {
	for _, c := range []struct {
		path string
		n    int
		want string
	}{
		{"/", 0, "/"},
		{"//a", 0, "//a"},
		{"/foo", 1, ""},
		{"/foo/", 1, "/"},
		{"/foo/bar", 1, "/bar"},
		{"//f%6fo//bar//%62az", 2, "//%62az"},
		{"/a%2Fb/c", 1, "/c"},
		{"/a/", 3, ""},
	} {
		if got := TrimSegments(c.path, c.n); got != c.want {
			t.Errorf("TrimSegments(%q, %d) = %q, want %q", c.path, c.n, got, c.want)
		}
	}
}

func TestHostsFromMostSpecific(t *testing.T) {
	hosts := NewHosts(map[string]string{"": "any", "*.com": "com", "*.example.com": "example", "a.example.com": "a"})
	for host, want := range map[string]string{
		"a.example.com":   "a example com any",
		"b.a.example.com": "example com any",
		"example.com":     "com any",
		"anexample.com":   "com any",
		".example.com":    "com any",
		"*.example.com":   "example com any",
		"":                "any",
		strings.Repeat("a.", 30000) + "example.com": "example com any",
	} {
		got := slices.Collect(hosts.Matching(host))
		if first, _ := hosts.Lookup(host); strings.Join(got, " ") != want || first != got[0] {
			t.Errorf("%.40q: Matching gives %q and Lookup %q; want %q", host, got, first, want)
		}
	}
}

func TestHostsWithoutAMatch(t *testing.T) {
	for _, hosts := range []*Hosts[int]{nil, NewHosts[int](nil), NewHosts(map[string]int{"*.example.com": 1})} {
		if got, ok := hosts.Lookup("example.com"); ok {
			t.Errorf("got %d", got)
		}
	}
}
