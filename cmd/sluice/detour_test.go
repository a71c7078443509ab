package main

import (
	"strings"
	"testing"
)

func TestCheckWarnsOfAWayRoundALock(t *testing.T) {
	const path, canary = "path: {value: /admin}", "headers: [{name: canary, value: x}]"
	matching := func(name, hostnames, match string) string {
		return routeWith(name, "parentRefs: [{name: edge}], hostnames: ["+hostnames+"], rules: [{matches: [{"+match+"}]}]")
	}
	locked := func(match string) string { return matching("a", "a.test", match) + lockOn("name: a") }
	for name, c := range map[string]struct {
		manifests string
		warns     bool
	}{
		"a canary route":     {locked(path) + matching("b", "a.test", path+", "+canary), true},
		"with a method":      {locked(path) + matching("b", "a.test", path+", method: GET, "+canary), true},
		"a method alone":     {locked(path) + matching("b", "a.test", path+", method: GET"), false},
		"another method":     {locked(path+", method: PUT") + matching("b", "a.test", path+", method: GET, "+canary), false},
		"another host":       {locked(path) + matching("b", "b.test", path+", "+canary), false},
		"a locked canary":    {locked(path+", "+canary) + matching("b", "a.test", path), false},
		"no request in both": {routeWith("a", "parentRefs: [{name: edge}], rules: [{name: main, matches: [{"+canary+"}]}, {matches: [{headers: [{name: canary, value: z}, {name: b, value: c}]}]}]") + lockOn("name: a, sectionName: main"), false},
	} {
		text := succeed(t, "check", "-f", write(t, t.TempDir(), "all.yaml", gateway("80", "81")+c.manifests))
		if got := strings.Count(text, "do not pass EdgePolicy default/lock"); got > 1 || (got == 1) != c.warns {
			t.Errorf("%s: %d warnings in:\n%s", name, got, text)
		}
	}
}
