package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice.dev/sluice/controller/explain"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane"
)

// invoke runs a command that ends by itself, in this process.
func invoke(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(t.Context(), args, dataplane.Options{NoSteering: true}, &out, &errs)
	return status, out.String(), errs.String()
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	status, stdout, stderr := invoke(t, args...)
	if status != 0 {
		t.Fatalf("%v ended with %d: %s", args, status, stderr)
	}
	return stdout
}

func explainFixture(t *testing.T, args ...string) string {
	t.Helper()
	return succeed(t, append([]string{"explain", "-f", "testdata/explain.yaml", "--backend", "web=127.0.0.1:3000"}, args...)...)
}

func TestExplain(t *testing.T) {
	const shop = "--gateway=edge shop.example.com"
	for args, want := range map[string][]string{
		shop + "/cart":             {"=> 75% forwarded to default/web:80, 25% 500", "rules[0] (cart)", "at 127.0.0.1:3000", "Service default/gone does not exist"},
		shop + "/cart/":            {"=> 404 Not Found", "Nearest   HTTPRoute default/shop rules[0] (cart)\n", `wants exactly "/cart", got "/cart/" - only the trailing slash differs` + "\n          and 6 more"},
		shop + "/cart/ --rivals 9": {`wants prefix "/public"`},
		shop + "/Cart":             {"only the case differs"},
		shop + "/cart/1":           {"PathPrefix does"},
		shop + "/apis":             {"whole segments"},
		shop + "/old?a":            {"=> 301 Moved Permanently to https://shop.example.com/old?a"},
		shop + "/public":           {"session: cookie visit"},
		shop + "/api/x?y":          {"> GET /v2/x?y", "5% to default/web:81", "requestTimeout: 2s", "retry: up to 2 times", `header x-beta: wants "yes", got none`},
		shop + "/./%61pi/":         {`the path is matched as "/api/"`},

		shop + "/api -H X-Beta:yes":        {"=> 503 Service Unavailable", "matches too, but the winner tests more headers"},
		shop + "/api -H Content-Length:-1": {"=> 400 Bad Request: malformed or conflicting Content-Length"},
		shop + "/api -X OPTIONS -H Origin:https://app.example.com -H Access-Control-Request-Method:PUT": {"CORS preflight", "< Access-Control-Allow-Methods: PUT"},
		shop + "/none -H Content-Type:application/grpc":                                                 {"=> gRPC status 12"},

		shop + "/admin":                         {"=> 403 Forbidden", "default/office: denies", "203.0.113.1 is not on the allow list (198.51.100.0/24)"},
		shop + "/admin --client 198.51.100.7":   {"=> if authenticated, forwarded to default/web:80", `realm "Admin"`, "limits each client to 1 per 1h"},
		shop + "/public/..%2Fadmin":             {"=> 400 Bad Request", `could find ".." in the path`},
		"--gateway=edge open.example.com/ADMIN": {"=> 400 Bad Request", `could read the path as "/admin"`},

		"192.0.2.1/cart": {`hostname: wants shop.example.com, api.example.com, open.example.com, got "192.0.2.1"`},
		"192.0.2.1/cart -H Host:shop.example.com": {"=> 75% forwarded"},
		"shop.example.com/cart":                   {"=> 75% forwarded", "2 Gateways have this port"},
		"a.internal":                              {"=> at default/edge: 404", "=> at default/inner: 404"},
		"shop.example.com --address 192.0.2.2":    {"=> 404", "Gateway   default/inner at 192.0.2.2", "listeners of this port are for: *.internal"},
		"--gateway=edge api.example.com/cart":     {"=> 404", "is on listener http, but this host belongs to listener api alone"},
		"--gateway=edge blog.example.com":         {"HTTPRoute default/blog", "is not accepted", "has no listener htpp"},
		"shop.example.com:81":                     {"=> refused", "192.0.2.1:80 (default/edge)"},

		"https://shop.example.com":           {"=> closed: the listener has no valid certificate", "Secret default/missing does not exist"},
		"http://shop.example.com:443":        {"this port speaks TLS"},
		"tls://one.db.example.com":           {"=> forwarded to default/web:443", "TLSRoute default/db"},
		"tls://two.db.example.com":           {"=> closed: no usable route", "wants one.db.example.com"},
		"tls://other.example.com":            {`no listener is for the server name "other.example.com"`},
		"tcp://a:5432":                       {"=> forwarded to default/web:5432", "default/banned: passes"},
		"tcp://a:5432 --client 198.51.100.9": {"=> closed: the client's address is not allowed", "is on the deny list"},
		"udp://a:53":                         {"=> forwarded to default/web:53/udp"},
		"tcp://a:53":                         {"=> refused"},
	} {
		t.Run(args, func(t *testing.T) { expectText(t, explainFixture(t, strings.Fields(args)...), want...) })
	}
}

func TestExplainKeepsItsJSON(t *testing.T) {
	var compact any
	check(t, json.Unmarshal([]byte(explainFixture(t, "-o", "json", "--gateway=edge", "--rivals=1", "shop.example.com/api")), &compact))
	text, err := json.Marshal(compact)
	check(t, err)
	expectText(t, string(text), `"gateway":"default/edge","listener":"http"`, `"outcome":"forwarded"`, `"client":"203.0.113.1"`,
		`"rule":{"index":2,"kind":"HTTPRoute","match":"host shop.example.com, path prefix \"/api\"","name":"api","route":"default/shop"}`,
		`"cause":"header"`, `"name":"x-beta","wanted":"\"yes\""`, `"endpoints":["127.0.0.1:3000"],"percent":100,"protocol":"HTTP/1.1"`,
		`"host":"shop.example.com","method":"GET","target":"/v2"`, `"mirrors":[{"percent":5,"service":"default/web:81"}]`,
		`{"name":"requestTimeout","value":"2s"}`)
}

func TestExplainPrintsOnlyText(t *testing.T) {
	path := write(t, t.TempDir(), "odd.yaml", gateway("80")+route("a", "/", "web")+
		routeWith("b", `parentRefs: [{name: edge}], rules: [{matches: [{queryParams: [{name: q, value: "x\n\e[2J"}]}]}]`))
	text := succeed(t, "explain", "-f", path, "--backend", "web=127.0.0.1:1", "-H", "X-Odd: \u009b2J", "localhost")
	if expectText(t, text, `X-Odd: \u009b2J`, `x\n\x1b[2J`); strings.ContainsAny(text, "\x1b\u009b") {
		t.Errorf("control characters in %q", text)
	}
}

func TestExplainRefusesBadQuestions(t *testing.T) {
	for want, args := range map[string][]string{
		"give one URL":                 {},
		"the scheme must be":           {"ftp://a"},
		"it has no host":               {"/path"},
		"needs a port":                 {"tcp://a"},
		"from 1 to 65535":              {"a:65536"},
		"write a space as %20":         {"a/b c"},
		"give credentials as a header": {"http://ann:secret@a"},
		"has no method or headers":     {"-X", "GET", "udp://a:53"},
		"is not a method":              {"-X", "GET /", "a"},
		"on one line":                  {"-H", "A: b\r\nC: d", "a"},
		"--rivals cannot be negative":  {"--rivals=-1", "a"},
		"must be one of [text json]":   {"-o", "yaml", "a"},
		"none of the others can be":    {"--context", "x", "a"},
		`no Gateway "x" of Sluice's, only: default/edge, default/inner`: {"--gateway", "x", "a"},
	} {
		status, stdout, stderr := invoke(t, append([]string{"explain", "-f", "testdata/explain.yaml"}, args...)...)
		if expectText(t, stderr, want); status != 1 || stdout != "" {
			t.Errorf("%v: status %d, with %q", args, status, stdout)
		}
	}
}

func kubeconfigFor(t *testing.T, server string) string {
	return write(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
  "clusters": [{"name": "test", "cluster": {"server": %q}}], "contexts": [{"name": "test", "context": {"cluster": "test"}}]}`, server))
}

func TestExplainWithoutACluster(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	kubeconfig := kubeconfigFor(t, server.URL)
	_, _, stderr := invoke(t, "explain", "--kubeconfig", kubeconfig, "a")
	expectText(t, stderr, "cannot reach the cluster at "+server.URL)
	_, _, stderr = invoke(t, "explain", "--kubeconfig", kubeconfig, "--context", "nope", "a")
	expectText(t, stderr, `context "nope" does not exist`)
}

// manyRoutes copies one parsed route, as parsing thousands would take most of the time.
func manyRoutes(t testing.TB, n int) *explain.Site {
	loaded, err := files.Parse("many", []byte(gateway("80")+route("a", "/same", "web")))
	check(t, err)
	for i := range n - 1 {
		clone := loaded[1].DeepCopyObject().(objects.Object)
		clone.SetName(fmt.Sprint("r", i))
		loaded = append(loaded, clone)
	}
	return explain.NewSite(loaded, translate.Options{AnyClass: true})
}

func explainOn(t testing.TB, site *explain.Site, question explain.Question) explain.Visit {
	call, err := question.Parse()
	check(t, err)
	explanation, err := site.Explain(call)
	check(t, err)
	return explanation.Gateways[0]
}

func TestExplainIsBoundedWithManyRoutes(t *testing.T) {
	visit := explainOn(t, manyRoutes(t, 10_000), explain.Question{URL: "a/same", Rivals: 5})
	if len(visit.Rivals) != 5 || visit.MoreRivals != 9994 {
		t.Fatalf("%d rivals and %d more", len(visit.Rivals), visit.MoreRivals)
	}
	expectText(t, visit.Rivals[0].Reasons[0].Message, "the same age whose name sorts first")
}

func BenchmarkDiagnosis(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		site := manyRoutes(b, n)
		b.Run(fmt.Sprint("explain/", n), func(b *testing.B) {
			for b.Loop() {
				explainOn(b, site, explain.Question{URL: "a/same", Rivals: 5})
			}
		})
		b.Run(fmt.Sprint("warnings/", n), func(b *testing.B) {
			for b.Loop() {
				site.Warnings()
			}
		})
	}
}

func FuzzQuestion(f *testing.F) {
	site := manyRoutes(f, 2)
	f.Add("http://a/same?b#c", "POST", "Content-Length: 1")
	f.Add("[::1]:80?x", "", "Host: b")
	f.Add("tls://bücher.example:80", "", "")
	f.Fuzz(func(t *testing.T, url, method, header string) {
		question := explain.Question{URL: url, Method: method, Headers: strings.FieldsFunc(header, func(r rune) bool { return r == '|' }), Rivals: 1}
		if call, err := question.Parse(); err == nil {
			_, err = site.Explain(call)
			check(t, err)
		}
	})
}
