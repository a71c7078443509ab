package main

import (
	"net/http"
	"strings"
	"testing"
)

func policyWith(target, spec string) string {
	return "---\n{apiVersion: sluice.dev/v1alpha1, kind: EdgePolicy, metadata: {name: lock}, spec: {targetRefs: [{kind: HTTPRoute, " + target + "}], " + spec + "}}\n"
}

func TestExplainSaysWhatGuardsARequest(t *testing.T) {
	const (
		users    = "---\n{apiVersion: v1, kind: Secret, metadata: {name: users}, stringData: {auth: 'ann:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M='}}\n"
		password = "basicAuth: {secretRef: {name: users}}"
		asks     = "filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, http: {}, backendRef: {name: web, port: 1}}}]"
	)
	rules := func(text string) string { return routeWith("a", "parentRefs: [{name: edge}], rules: ["+text+"]") }
	open := route("a", "/", "web")
	for name, c := range map[string]struct{ manifests, url, want, unwanted string }{
		"a redirect behind a password": {
			rules("{filters: [{type: RequestRedirect, requestRedirect: {hostname: b}}]}") + users + policyWith("name: a", password),
			"a", "=> if authenticated, 302", "",
		},
		"one backend of two asks": {
			rules("{backendRefs: [{name: web, port: 80}, {name: web, port: 81, " + asks + "}]}"),
			"a", "=> 50% forwarded to default/web:80, 50% forwarded to default/web:81 if authenticated\n", "",
		},
		"only a backend with no weight asks": {
			rules("{backendRefs: [{name: web, port: 80}, {name: web, port: 81, weight: 0, " + asks + "}]}"),
			"a", "=> forwarded to default/web:80\n", "",
		},
		"a limit of another reading": {
			rules("{}, {name: login, matches: [{path: {value: /login}}]}") + policyWith("name: a, sectionName: login", "rateLimits: [{requests: 1, per: 1h}]"),
			"a/login;x", "limits each client to 1 per 1h", "",
		},
		"a misspelt route":  {open + lockOn("name: b"), "a", "Notes     EdgePolicy default/lock names HTTPRoute default/b, which is missing", ""},
		"a misspelt rule":   {open + lockOn("name: a, sectionName: amdin"), "a", "EdgePolicy default/lock: rule amdin of HTTPRoute default/a does not exist", ""},
		"another's policy":  {open + route("b", "/b", "web") + lockOn("name: b, sectionName: amdin"), "a", "=> forwarded", "default/lock"},
		"a missing Secret":  {open + policyWith("name: a", password), "a", "until this is mended: basicAuth", "  basicAuth.secretRef"},
		"another rule's":    {rules("{backendRefs: [{name: x, port: 80}]}, {matches: [{path: {value: /y}}], backendRefs: [{name: z, port: 80}]}"), "a", "default/x does not", "default/z"},
		"a missing Service": {route("a", "/", "x"), "a", "--backend NAME=HOST:PORT", ""},
		"a name and a port": {open, "a.bücher:80", "Host: a.xn--bcher-kva:80\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			text := succeed(t, "explain", "-f", write(t, t.TempDir(), "all.yaml", gateway("80")+c.manifests), "--backend", "web=127.0.0.1:1", c.url)
			if expectText(t, text, c.want); c.unwanted != "" && strings.Contains(text, c.unwanted) {
				t.Errorf("%q is in:\n%s", c.unwanted, text)
			}
		})
	}
}

func TestExplainGivesUpOnASilentCluster(t *testing.T) {
	t.Parallel() // it waits for five seconds
	server := "http://" + startBackend(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, _, stderr := invoke(t, "explain", "--kubeconfig", kubeconfigFor(t, server), "a")
	expectText(t, stderr, "cannot reach the cluster at "+server, "timeout=5s")
}
