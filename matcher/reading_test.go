package matcher

import (
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
)

func FuzzReadings(f *testing.F) {
	for _, seed := range []string{"", "a%2Fb;c", "/h/a", `a\..`, "%252e%252e", "a%20.", "%00%3F", "%zz\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		var s Scratch
		forward, first := s.Path("/" + rest)
		readings, ok := s.Readings(forward)
		decoded, err := url.PathUnescape(forward)
		if !ok || err != nil {
			return
		}
		_, want := s.Path(s.text.escapeIllegal(path.Clean(decoded)))
		isWanted := func(reading string) bool { return reading == want || reading == want+"/" }
		if !isWanted(first) && !slices.ContainsFunc(readings, isWanted) {
			t.Errorf("%q has the readings %q, but not %q", forward, readings, want)
		}
	})
}

func TestReadingsAreBounded(t *testing.T) {
	for _, path := range []string{"/%" + strings.Repeat("25", 100), "/" + strings.Repeat(`a%2F;\%20`, 7000)} {
		var s Scratch
		if _, ok := s.Readings(path); ok || len(s.text) > 8*maxReadingBytes {
			t.Errorf("%.20s: accepted is %v, after %d bytes", path, ok, len(s.text))
		}
	}
}

func FuzzPlainHost(f *testing.F) {
	for _, seed := range []string{"A.b.:80", "[::1]:80", "a:1:2", "[a]", "a.."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, authority string) {
		if !IsPlainHost(authority) {
			return
		}
		parsed, err := url.Parse("http://" + authority)
		if err != nil {
			t.Fatal(err)
		}
		ours, theirs := new(Scratch).Host(authority), strings.TrimRight(strings.ToLower(parsed.Hostname()), ".")
		if ours+":" != net.JoinHostPort(theirs, "") {
			t.Errorf("%q is %q to us and %q to net/url", authority, ours, theirs)
		}
	})
}

type guardedValue bool

func (v guardedValue) Guarded() bool { return bool(v) }

func TestCautionSaysWhichLookupsAHostNeeds(t *testing.T) {
	for want, m := range map[Caution]Match{
		MindSpelling:                {Path: "/admin"},
		MindSpelling | MindCapitals: {Path: "/Admin"},
		MindSpelling | MindSlash:    {PathKind: PathExact, Path: "/admin"},
	} {
		table, err := Compile([]Entry[guardedValue]{{Value: false}, {Match: m, Value: true}})
		if err != nil {
			t.Fatal(err)
		}
		router := NewRouter(map[string]*Table[guardedValue]{"*.a": table})
		if got, other := router.Caution("b.a"), router.Caution("b"); got != want || other != 0 {
			t.Errorf("%v: got %b, and %b for another host; want %b and 0", m, got, other, want)
		}
	}
}

func TestAnEscapedCapitalIsFoldedToo(t *testing.T) {
	admin := token{id: 1, guarded: true}
	table := mustCompile(t, []Entry[token]{{Match{Path: "/%41dmin"}, admin}, {Match{Path: "/"}, token{id: 2}}})
	router := NewRouter(map[string]*Table[token]{"": table})
	got, _ := router.LookupFolded(&Request{Path: "/admin"}, "/admin", new(Scratch))
	if caution := router.Caution(""); got != admin || caution&MindCapitals == 0 {
		t.Errorf("/admin is read as %v, with caution %b", got, caution)
	}
}
