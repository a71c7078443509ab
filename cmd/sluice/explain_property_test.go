package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sluice.dev/sluice/controller/explain"
	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane"
)

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

// drawRule marks its responses, so that a client can tell which rule served it.
func drawRule(t *rapid.T, mark string) string {
	match := pick(t, "{value: /}", "{value: /a}", "{value: /a/b}", "{type: Exact, value: /a}", "{type: RegularExpression, value: '/a.+'}") +
		pick(t, "", "", ", method: POST") + pick(t, "", "", ", headers: [{name: X-A, value: '1'}]") + pick(t, "", "", ", queryParams: [{name: q, value: a b}]")
	filter := pick(t, "", "",
		"{type: URLRewrite, urlRewrite: {hostname: inner, path: {type: ReplaceFullPath, replaceFullPath: /new}}}",
		"{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: X-A, value: '2'}], remove: [X-B]}}",
		"{type: CORS, cors: {allowOrigins: ['*']}}")
	backends := pick(t, "{name: blue, port: 80}", "{name: blue, port: 80}, {name: gone, port: 80}", "{name: blue, port: 80, weight: 0}",
		"{name: blue, port: 80}, {name: green, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-B, value: g}]}}]}", "")
	if backends == "" {
		filter = "{type: RequestRedirect, requestRedirect: {hostname: elsewhere}}"
	}
	marker := fmt.Sprintf("{type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: X-Rule, value: '%s'}]}}", mark)
	return fmt.Sprintf("{matches: [{path: %s}], filters: [%s, %s], backendRefs: [%s]}", match, marker, filter, backends)
}

func drawManifests(t *rapid.T, address string) string {
	text := gateway(address) + "  - {name: own, protocol: HTTP, hostname: b.x, port: " + strings.TrimPrefix(address, "127.0.0.1:") + "}\n"
	for i := range rapid.IntRange(2, 4).Draw(t, "routes") {
		text += fmt.Sprintf("---\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r%d},\n"+
			" spec: {parentRefs: [{name: edge%s}], hostnames: [%s], rules: [%s, %s]}}\n", i, pick(t, "", ", sectionName: l0"),
			pick(t, "", "", "a.x", "'*.x'"), drawRule(t, fmt.Sprintf("default/r%d 0", i)), drawRule(t, fmt.Sprintf("default/r%d 1", i)))
	}
	return text + "---\n{apiVersion: sluice.dev/v1alpha1, kind: EdgePolicy, metadata: {name: p},\n" +
		" spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: r0}], " + pick(t, "limits: {requestBodySize: 1Ki}",
		"access: {allow: [127.0.0.0/8]}", "access: {deny: [127.0.0.1]}", "basicAuth: {secretRef: {name: missing}}") + "}}\n"
}

func drawQuestion(t *rapid.T, address string) explain.Question {
	headers := rapid.SampledFrom([]string{
		"X-A: 1", "x-a: 1", "X-B: 2", "X-Forwarded-For: 10.0.0.1", "Keep-Alive: 5", "Origin: http://o", "Access-Control-Request-Method: PUT", "Content-Length: 0",
	})
	return explain.Question{
		URL:     address + pick(t, "/", "/a", "/a/", "/a/b/c", "/A", "/ab", "/x/../a", "//a", "/%61", "/a%2Fb", "/a;b") + pick(t, "", "?q=a%20b", "?q=1"),
		Method:  pick(t, "GET", "GET", "POST", "POST", "OPTIONS"),
		Headers: append(rapid.SliceOfN(headers, 0, 4).Draw(t, "headers"), "Host: "+pick(t, "a.x", "a.x", "A.x.:80", "b.x", "c.x", "y", "a b")),
		Client:  netip.MustParseAddr("127.0.0.1"), Rivals: 8,
	}
}

// sighting is what a backend saw.
type sighting struct {
	Service, Method, Target, Host string
	Header                        http.Header
}

func witness(t *testing.T, service string) []netip.AddrPort {
	return []netip.AddrPort{netip.MustParseAddrPort(startBackend(t, func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(sighting{service, r.Method, r.RequestURI, r.Host, r.Header}) // the client checks
	}))}
}

func headerOf(lines []explain.Header) http.Header {
	header := http.Header{}
	for _, line := range lines {
		header.Add(line.Name, line.Value)
	}
	return header
}

type reply struct {
	status int
	header http.Header
	body   string
}

func sendRaw(t testing.TB, address string, q explain.Question) reply {
	conn, err := net.Dial("tcp", address)
	check(t, err)
	defer conn.Close()
	check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\n%s\r\n\r\n", q.Method, strings.TrimPrefix(q.URL, address), strings.Join(q.Headers, "\r\n"))
	response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: q.Method, URL: &url.URL{}})
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return reply{response.StatusCode, response.Header, strings.TrimSpace(string(body))}
}

func (r reply) has(lines []explain.Header) bool {
	return !slices.ContainsFunc(lines, func(h explain.Header) bool { return !slices.Contains(r.header.Values(h.Name), h.Value) })
}

func (r reply) is(a *explain.Answer) bool {
	return a != nil && a.Status == r.status && a.Reason == r.body && r.has(a.Headers)
}

func (r reply) isFrom(b explain.Backend) bool {
	if b.Percent == 0 || b.Request == nil {
		return b.Percent > 0 && r.is(b.Answer)
	}
	var seen sighting
	want := sighting{b.Service, b.Request.Method, b.Request.Target, b.Request.Host, headerOf(b.Request.Headers)}
	return json.Unmarshal([]byte(r.body), &seen) == nil && reflect.DeepEqual(seen, want) && r.has(b.ResponseHeaders)
}

func (r reply) fits(v explain.Visit) bool {
	var mark string
	if v.Rule != nil {
		mark = fmt.Sprint(v.Rule.Route, " ", v.Rule.Index)
	}
	return r.header.Get("X-Rule") == mark && (r.is(v.Answer) || slices.ContainsFunc(v.Backends, r.isFrom))
}

func TestExplainAgreesWithARunningEngine(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		check(t, seed.Value.Set("1"))
	}
	check(t, flag.Set("rapid.nofailfile", "true"))
	engine, err := dataplane.Start(dataplane.Options{Workers: 1, NoSteering: true, Log: slog.New(slog.DiscardHandler)})
	check(t, err)
	t.Cleanup(func() { _ = engine.Shutdown(t.Context()) }) // which has ended, so that nothing is waited for
	address := freeAddress(t)
	options := translate.Options{AnyClass: true, Backends: map[string][]netip.AddrPort{"blue": witness(t, "default/blue:80"), "green": witness(t, "default/green:80")}}
	statuses := map[int]int{}
	rapid.Check(t, func(r *rapid.T) {
		manifests := drawManifests(r, address)
		loaded, err := files.Parse("drawn", []byte(manifests))
		check(t, err)
		site := explain.NewSite(loaded, options)
		engine.Apply(site.Snapshot())
		for range 12 {
			question := drawQuestion(r, address)
			visit, got := explainOn(t, site, question), sendRaw(t, address, question)
			if statuses[got.status]++; !got.fits(visit) {
				explained, _ := json.Marshal(visit)
				r.Fatalf("%s\n%+v\ngot %+v\nexplained %s", manifests, question, got, explained)
			}
		}
	})
	for _, status := range []int{200, 302, 400, 403, 404, 500} {
		if statuses[status] == 0 {
			t.Errorf("no request led to %d: %v", status, statuses)
		}
	}
}
