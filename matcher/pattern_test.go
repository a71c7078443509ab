package matcher

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

var regexCases = []struct{ expr, accepts, refuses string }{
	{`b`, "b", "abc"},
	{`a|b`, "b", "ab"},
	{`a|ab`, "ab", "abb"},
	{`/a.|/ab/c`, "/ab/c", "/a/ab/c"},
	{`a.*?`, "abc", "a\n"},
	{`^/v[0-9]+$`, "/v12", "/V12"},
	{`(?m)^a$`, "a", "a\na"},
	{`ab*`, "a", "abab"},
	{`ab\Q\E*`, "a", "b"},
	{`a\.b\\`, `a.b\`, `axb\`},
	{`a\Q.)`, "a.)", "a.)b"},
	{`\Qa\`, `a\`, "a"},
	{`\Qa\E+`, "aa", "a+"},
	{`a\b.`, "a-", "ab"},
	{`a(^b|c)`, "ac", "ab"},
	{`(?i)desk-.`, "DE\u017f\u212a-x", "desk-"},
	{`a(?i)b`, "aB", "AB"},
	{`(ab)c+`, "abcc", "ABcc"},
	{`a\x{fffd}`, "a\xff", "a"},
	{``, "", "a"},
}

func TestRegexMatchesTheWholeValue(t *testing.T) {
	for _, c := range regexCases {
		router := anyHostRouter(t, Match{Headers: like("h", c.expr)})
		for value, want := range map[string]int{c.accepts: 0, c.refuses: none} {
			if got := winner(router, get("/", "h", value), new(Scratch)); got != want {
				t.Errorf("%#q on %q: got %d, want %d", c.expr, value, got, want)
			}
		}
	}
}

func TestPatternsWithOneTailShareAProgram(t *testing.T) {
	a, errA := patterns.get(`^/orders/[^/]+$`)
	b, errB := patterns.get(`/v1\.2/users/[^/]+$`)
	if errA != nil || errB != nil || a.tail != b.tail {
		t.Errorf("got %+v, %v and %+v, %v", a, errA, b, errB)
	}
}

func (c *weakCache[T]) has(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, ok := c.byText[text]
	return ok
}

func TestPatternsLastAsLongAsATable(t *testing.T) {
	const expr = "/cached/[0-7]+"
	var scratch Scratch
	router := anyHostRouter(t, regex(expr))
	winner(router, get("/cached/1"), &scratch)
	runtime.GC()
	if allocs := testing.AllocsPerRun(1, func() { _, _ = patterns.get(expr) }); allocs != 0 || !patterns.has(expr) {
		t.Error("an expression in use was compiled again")
	}
	runtime.KeepAlive(router)

	for deadline := time.Now().Add(time.Minute); patterns.has(expr); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("an expression that no table uses is still cached")
		}
	}
	runtime.KeepAlive(&scratch)
}

func TestConcurrentCompilesAndLookups(t *testing.T) {
	shared := anyHostRouter(t, regex("/shared/[0-9]+"))
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			var scratch Scratch
			for i := range 100 {
				err := regex(sprint("/own-%d/[0-9]+", i)).Validate()
				if got := winner(shared, get(sprint("/shared/%d", i)), &scratch); err != nil || got != 0 {
					t.Errorf("got %d, %v", got, err)
				}
			}
		})
	}
	runtime.GC()
	workers.Wait()
}
