package interop

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
)

// A guardedSite gathers routes and their policies. What it leaves open goes to the same backend.
type guardedSite struct {
	site
	objects []string
	whole   atomic.Int64 // requests that the backend has read to their end
}

func newGuardedSite(t *testing.T) *guardedSite {
	s := &guardedSite{site: site{cleartext: http1.listener(), secure: https1.listener()}}
	s.manifests = oneRoute(s.cleartext, "HTTPRoute", http1.backend(t, s, tuning{}))
	s.Listeners = append(s.Listeners, s.secure)
	return s
}

// ServeHTTP answers with the values of each header in ?tell.
func (s *guardedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		echoMessages(w, r)
		return
	}
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return
	}
	if s.whole.Add(1); r.URL.Query().Has("hang") {
		<-r.Context().Done()
	}
	for _, name := range r.URL.Query()["tell"] {
		fmt.Fprint(w, r.Header.Values(name))
	}
}

// add gives the name of the route.
func (s *guardedSite) add(r route) string {
	s.Routes = append(s.Routes, r)
	return fmt.Sprint("route-", len(s.Routes)-1)
}

func under(prefix string) route {
	return route{Kind: "HTTPRoute", Service: http1.name, Match: "{path: {value: " + prefix + "}}"}
}

// attach takes the fields of a spec as YAML on one line.
func (s *guardedSite) attach(kind, name, spec string) {
	s.objects = append(s.objects, fmt.Sprintf(`{apiVersion: sluice.dev/v1alpha1, kind: EdgePolicy, metadata: {name: %s},
  spec: {targetRefs: [{kind: %s, name: %[1]s}], %[3]s}}`, name, kind, spec))
}

func (s *guardedSite) guard(r route, spec string) { s.attach(r.Kind, s.add(r), spec) }

func (s *guardedSite) serve(t *testing.T) {
	t.Helper()
	gateway := serveCommand(t, s.manifests)
	must(t, os.WriteFile(filepath.Join(gateway.folder, "policies.yaml"), []byte("---\n"+strings.Join(s.objects, "\n---\n")), 0o600))
	gateway.start(t)
	gateway.await(t, "/readyz")
}

func (s *guardedSite) at(client protocol, target string) string {
	return client.url(s.port(client)) + target
}

// want takes curl's arguments after the target. curl speaks HTTP/1.1 in cleartext and HTTP/2 under TLS.
func (s *guardedSite) want(t *testing.T, client protocol, status, source, target string, arguments ...string) {
	t.Helper()
	got := statusFrom(t, source, append(arguments, "--path-as-is", s.at(client, target))...)
	equal(t, fmt.Sprintf("%s of %s from %s %.80q", client.name, target, source, arguments), got, status)
}

var curlDefaults = []protocol{http1, h2}

const onlyVisitor = "access: {allow: [" + visitorIP + "]}"

func TestAddressLists(t *testing.T) {
	s, tcp := newGuardedSite(t), listener{Protocol: "TCP", Port: newPort()}
	s.Listeners = append(s.Listeners, tcp)
	s.guard(under("/allow"), onlyVisitor)
	s.guard(under("/deny"), "access: {allow: [127.0.0.0/8], deny: ["+strangerIP+"]}")
	s.guard(route{Kind: "TCPRoute", Service: http1.name}, onlyVisitor)
	s.serve(t)
	for _, client := range curlDefaults {
		for _, path := range []string{"/allow", "/deny"} {
			s.want(t, client, "200", visitorIP, path)
			s.want(t, client, "403", strangerIP, path, "-H", forgery)
		}
	}
	s.want(t, http1, "200", strangerIP, "/")
	equal(t, "a visitor by TCP", statusFrom(t, visitorIP, http1.url(tcp.Port)), "200")
	equal(t, "a stranger by TCP", statusFrom(t, strangerIP, http1.url(tcp.Port)), "000")
	equal(t, "requests at the backend", s.whole.Load(), 6)
}

func TestRateLimits(t *testing.T) {
	s := newGuardedSite(t)
	s.guard(under("/login"), "rateLimits: [{requests: 2, per: 1h}]")
	s.guard(under("/api"), "rateLimits: [{requests: 1, per: 1h, by: Header, header: X-Api-Key}]")
	s.serve(t)
	s.want(t, http1, "200", visitorIP, "/login")
	s.want(t, h2, "200", visitorIP, "/login;jsessionid=1")
	s.want(t, http1, "429", visitorIP, "/LOGIN")
	s.want(t, http1, "200", strangerIP, "/login")
	if wait := number(t, curlFrom(t, visitorIP, "%header{retry-after}", s.at(h2, "/login")), `(\d+)`); wait < 1500 || wait > 1800 {
		t.Errorf("Retry-After is %d, want about half an hour", wait)
	}
	s.want(t, http1, "200", visitorIP, "/api", "-H", "X-Api-Key: a")
	s.want(t, h2, "429", strangerIP, "/api", "-H", "X-Api-Key: a")
	s.want(t, h2, "200", visitorIP, "/api", "-H", "X-Api-Key: b")
}

func TestBodyLimit(t *testing.T) {
	s := newGuardedSite(t)
	s.attach("Gateway", "edge", "limits: {requestBodySize: 1Mi}")
	s.guard(under("/any"), "limits: {requestBodySize: 0}")
	s.serve(t)
	fits, over := payloadFile(t, mib), payloadFile(t, mib+1)
	for _, client := range curlDefaults {
		for _, framing := range []string{"X-Length: stated", "Transfer-Encoding: chunked"} {
			s.want(t, client, "200", visitorIP, "/a", "-H", framing, "-T", fits)
			s.want(t, client, "413", visitorIP, "/a", "-H", framing, "-T", over)
			s.want(t, client, "200", visitorIP, "/any", "-H", framing, "-T", over)
		}
	}
	equal(t, "whole requests at the backend", s.whole.Load(), 8)
}

func TestHeadSizeLimits(t *testing.T) {
	s := newGuardedSite(t)
	s.attach("Gateway", "edge", "limits: {headSize: 1Ki, headFields: 6}")
	s.serve(t)
	for _, client := range curlDefaults {
		s.want(t, client, "200", visitorIP, "/", "-H", "A: "+strings.Repeat("a", 500))
		s.want(t, client, "431", visitorIP, "/", "-H", "A: "+strings.Repeat("a", kib))
		s.want(t, client, "431", visitorIP, "/", strings.Fields(strings.Repeat("-H A:1 ", 6))...)
	}
}

// Each default is at least as long as our patience, so only the policy can end these in time.
func TestTimeLimits(t *testing.T) {
	t.Parallel()
	s := newGuardedSite(t)
	s.attach("Gateway", "edge", "limits: {headTimeout: 1s, idleTimeout: 200ms}")
	s.guard(under("/brief"), "limits: {silenceTimeout: 200ms, tunnelTimeout: 200ms}")
	s.serve(t)
	s.want(t, h2, "504", visitorIP, "/brief?hang")
	for sent, want := range map[string]string{"GET / HTTP/1.1\r\n": "408", "GET / HTTP/1.1\r\nHost: a\r\n\r\n": "200"} {
		conn := infallible(dialStream(s.cleartext))
		infallible(io.WriteString(conn, sent))
		answer, err := io.ReadAll(conn)
		must(t, cmp.Or(err, conn.Close()))
		equal(t, "the status before the close", fmt.Sprintf("%.12s", answer), "HTTP/1.1 "+want)
	}
	ctx := bounded(t)
	socket, _, err := websocket.Dial(ctx, s.at(http1, "/brief"), nil) //nolint:bodyclose // the socket has the body
	must(t, err)
	if _, _, err := socket.Read(ctx); err == nil || ctx.Err() != nil {
		t.Errorf("a silent WebSocket ended with %v", err)
	}
}

func TestConnectionLimit(t *testing.T) {
	s := newGuardedSite(t)
	s.attach("Gateway", "edge", "limits: {connections: 1}")
	s.serve(t)
	held := infallible(dialStream(s.cleartext))
	infallible(io.WriteString(held, "GET / HTTP/1.1\r\nHost: a\r\n\r\n"))
	infallible(held.Read(make([]byte, kib)))
	s.want(t, http1, "503", visitorIP, "/")
	s.want(t, h2, "200", visitorIP, "/") // another port
	must(t, held.Close())
	awaitStatus(t, visitorIP, "200", s.at(http1, "/"))
}

func TestSpellingsOfAProtectedPath(t *testing.T) {
	s, admin := newGuardedSite(t), under("/admin")
	admin.Hostname = "shop.test"
	s.guard(admin, onlyVisitor)
	s.serve(t)
	for status, paths := range map[string]string{
		"403": "/admin //admin /x/../admin /x/%2e%2e/admin /%61dmin",
		"400": "/admin;x /admin%2Fx /x/..%2Fadmin /x/..;/admin /x/%252e%252e/admin /ADMIN",
		"200": "/api/v4/projects/a%2Fb /@scope%2fname /cart;jsessionid=1 /Read/Me/",
	} {
		for path := range strings.FieldsSeq(paths) {
			s.want(t, h2, status, strangerIP, path, "-H", "Host: shop.test")
			s.want(t, http1, status, strangerIP, path, "-H", "Host: SHOP.test.:80")
			s.want(t, http1, "200", strangerIP, path, "-H", "Host: other.test")
		}
	}
	s.want(t, http1, "400", strangerIP, "/admin", "-H", "Host: shop.test..")
}
