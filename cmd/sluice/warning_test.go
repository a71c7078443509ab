package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func routeWith(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

func lockOn(target string) string {
	return "---\napiVersion: sluice.dev/v1alpha1\nkind: EdgePolicy\nmetadata: {name: lock}\n" +
		"spec: {access: {allow: [10.0.0.0/8]}, targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, " + target + "}]}\n"
}

func foreignPolicy(targets string) string {
	return "---\n{apiVersion: gateway.nginx.org/v1alpha1, kind: ClientSettingsPolicy, metadata: {name: body}, spec: {" + targets + "}}\n"
}

func TestCheckWarns(t *testing.T) {
	const onBoth, onOne, onNamed = "parentRefs: [{name: edge}], ", "parentRefs: [{name: edge, sectionName: l0}], ", "parentRefs: [{name: edge, sectionName: named}], "
	const toX = "rules: [{matches: [{path: {value: /x}}]}]"
	for name, c := range map[string]struct{ manifests, want string }{
		"another spelling": {
			routeWith("a", onBoth+"rules: [{matches: [{path: {value: /%78/}, headers: [{name: A, value: b}, {name: c, value: d}]}]}]") +
				routeWith("b", onBoth+"rules: [{matches: [{path: {value: /x}, headers: [{name: C, value: d}, {name: a, value: b}]}]}]"),
			`shadowed: HTTPRoute default/b rules[0] never wins with path prefix "/x", header a "b", header c "d": HTTPRoute default/a rules[0] has the same match`,
		},
		"one route":          {routeWith("a", onOne+"rules: [{}, {}]"), "rules[0] has the same match and comes earlier in the route"},
		"a closer hostname":  {routeWith("a", onNamed+toX) + routeWith("b", onNamed+"hostnames: [shop.test], "+toX), "default/b rules[0] has the same match and names the host"},
		"another listener":   {routeWith("a", onOne+toX) + routeWith("b", onBoth+toX), ""},
		"another hostname":   {routeWith("a", onOne+"hostnames: [a.test], "+toX) + routeWith("b", onOne+"hostnames: [a.test, b.test], "+toX), ""},
		"another kind":       {routeWith("a", onOne+toX) + routeWith("b", onOne+"rules: [{matches: [{path: {type: Exact, value: /x}}]}]"), ""},
		"a policy is passed": {routeWith("a", onOne+toX) + routeWith("b", onOne+toX) + lockOn("name: b"), "do not pass EdgePolicy default/lock"},
		"a header gets round": {
			routeWith("a", onOne+"rules: [{name: main}, {matches: [{headers: [{name: canary, value: x}]}]}]") + lockOn("name: a, sectionName: main"),
			`unprotected: HTTPRoute default/a rules[0] (main) loses requests with path prefix "/", header canary "x" to HTTPRoute default/a rules[1]`,
		},
		"an Ingress": {"---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: old}}\n", "ignored: Ingress default/old is ignored"},
		"another's policy": {
			routeWith("a", onOne+toX) + foreignPolicy("targetRefs: [{kind: HTTPRoute, name: b}, {kind: HTTPRoute, name: a}]"),
			"ignored: ClientSettingsPolicy default/body (gateway.nginx.org) is ignored, so it does not hold for HTTPRoute default/a",
		},
		"with one target":       {foreignPolicy("targetRef: {kind: Gateway, name: edge}"), "does not hold for Gateway default/edge"},
		"for another's Gateway": {foreignPolicy("targetRef: {kind: Gateway, name: old}"), ""},
		"the route is locked":   {routeWith("a", onOne+"rules: [{}, {matches: [{headers: [{name: canary, value: x}]}]}]") + lockOn("name: a"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, t.TempDir(), "all.yaml", gateway("80")+"  - {name: named, protocol: HTTP, port: 81, hostname: shop.test}\n"+c.manifests)
			var result checkResult
			check(t, json.Unmarshal([]byte(succeed(t, "check", "-f", path, "-o", "json")), &result))
			if len(result.Warnings) != min(len(c.want), 1) || !result.OK {
				t.Fatalf("got %+v", result)
			}
			for _, w := range result.Warnings {
				expectText(t, w.Type+": "+w.Message, c.want)
				expectText(t, succeed(t, "check", "-f", path), "\nwarning: "+w.Message+"\n")
			}
		})
	}
}

func TestCheckFailsInJSONToo(t *testing.T) {
	folder := t.TempDir()
	for manifests, want := range map[string][]string{
		"kind: [":                              {`"objects":[]`, `"errors":["` + folder},
		gateway("80") + route("a", "/", "web"): {`"kind":"HTTPRoute","namespace":"default","name":"a","ok":false`, `"type":"ResolvedRefs","status":"False","reason":"BackendNotFound"`},
	} {
		status, stdout, _ := invoke(t, "check", "-o", "json", "-f", write(t, folder, "all.yaml", manifests))
		if status != 1 || !json.Valid([]byte(stdout)) {
			t.Errorf("status %d, with %s", status, stdout)
		}
		expectText(t, strings.Join(strings.Fields(stdout), ""), slices.Concat(want, []string{`{"ok":false,`, `"warnings":[]`})...)
	}
}
