package dataplane_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// wantStatuses takes paths, or hosts with paths, that spaces separate.
func (g *gateway) wantStatuses(t *testing.T, targets map[int]string) {
	t.Helper()
	for want, list := range targets {
		for target := range strings.FieldsSeq(list) {
			host, path, _ := strings.Cut(target, "/")
			if host == "" {
				host = "a"
			}
			if got := g.firstStatus("GET /" + path + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n"); got != fmt.Sprint(want) {
				t.Errorf("%.80s: got %s, want %d", target, got, want)
			}
		}
	}
}

func (r *routes) exact(path string) *routes {
	r.entries[len(r.entries)-1].Match = matcher.Match{PathKind: matcher.PathExact, Path: path}
	return r
}

func TestAPolicyLeavesOtherHostsAlone(t *testing.T) {
	r := &routes{}
	open := &config.Rule{Backends: []config.Backend{r.backend(1, newWitness(t, http1, nil).address)}}
	locked := &config.Rule{Backends: open.Backends, Policy: guardedBy(onlyElsewhere)}
	only := func(path string, rule *config.Rule) *matcher.Table[*config.Rule] {
		return must(matcher.Compile([]matcher.Entry[*config.Rule]{{Match: matcher.Match{Path: path}, Value: rule}}))
	}
	g := startGateway(t, r)
	snapshot := r.snapshot(config.Address{IP: loopback, Port: g.address.Port()})
	listener, _ := snapshot.Ports[0].Listeners.Lookup("")
	listener.Routes = matcher.NewRouter(map[string]*matcher.Table[*config.Rule]{
		"": only("/", open), "locked.example": only("/admin", locked),
		"*.corp": only("/", locked), "whole.corp": only("/", open), "part.corp": only("/Files", open),
	})
	g.applyGuarded(snapshot, nil)
	g.wantStatuses(t, map[int]string{
		200: `open.example/files/..%2Fx open.example/a/%252e%252e open.example/admin;x open.example../ a,b/ open.example:x/
			whole.corp/files/..%2Fx part.corp/Files/A a_b.example/`,
		400: `locked.example/files/..%2Fx locked.example/admin;x part.corp/Files/..%2Fx
			locked.example../admin LOCKED.example;x/admin %6cocked.example/admin a,locked.example/admin a:1,locked.example/admin locked.example:x/`,
	})
}

func TestOrdinaryPathsOnAProtectedHost(t *testing.T) {
	w, r := newWitness(t, http1, nil), &routes{}
	r.toWitness("/", w, config.Rule{}).toWitness("/admin", w, config.Rule{Policy: guardedBy(onlyLoopback)})
	long := url.QueryEscape("https://a.example/" + strings.Repeat("文書 1./", 250) + "?a=b%20c;d")
	http1.startGuarded(t, r).wantStatuses(t, map[int]string{
		200: `/api/v4/projects/a%2Fb/repository/files/c%2Ed%2Fe/raw /@scope%2fname /cart;jsessionid=1A /Read/Me/ /compare/a...b /wiki/Inc. a_b.example/
			/admin/;jsessionid=1A /admin/a%2Fb /admin/..%2Fx /fetch/` + long,
	})
}

func TestCapitalsInAProtectedPath(t *testing.T) {
	w, r, locked := newWitness(t, http1, nil), &routes{}, config.Rule{Policy: guardedBy(onlyElsewhere)}
	r.toWitness("/", w, config.Rule{}).toWitness("/Docs", w, config.Rule{}).toWitness("/Docs/Drafts", w, locked).toWitness("/Docs/Drafts/Old", w, config.Rule{})
	r.toWitness("/panel", w, locked).toWitness("", w, config.Rule{}).exact("/panel")
	http1.startGuarded(t, r).wantStatuses(t, map[int]string{
		200: "/Docs /docs/a /Docs/Drafts/Old/A /panel",
		400: "/docs/drafts /Docs/drafts /DOCS/DRAFTS/a /Docs/drafts;x /PANEL/",
		403: "/Docs/Drafts /panel/",
	})
}

func TestLimitsHoldForEverySpelling(t *testing.T) {
	w, r := newWitness(t, http1, nil), &routes{}
	r.toWitness("/", w, config.Rule{}).toWitness("/login", w, config.Rule{Policy: guardedBy(hourly("login", 2, config.ByClient))})
	r.toWitness("/login/sms", w, config.Rule{Policy: guardedBy(hourly("sms", 2, config.ByClient))})
	r.toWitness("/small", w, config.Rule{Policy: &config.Policy{Limits: config.ExchangeLimits{BodyBytes: 4}}})
	g := startGateway(t, r)
	g.wantStatuses(t, map[int]string{200: "/login /login;jsessionid=1 /other;x /small;x"})
	g.wantStatuses(t, map[int]string{429: "/login /login;x /LOGIN /%256cogin /login%2Fsms%3Bx", 400: "/x/..%2Flogin"})
	g.wantStatus(t, 413, g.requestFor("PUT", "/small;x", strings.NewReader("12345")))
	g.wantStatus(t, 413, g.requestFor("PUT", "/Small", unsized("12345")))
	g.wantStatus(t, 200, g.requestFor("PUT", "/other;x", unsized("12345")))
}

func TestRulesWithTheSameAuthenticationFilterAreEquallyStrict(t *testing.T) {
	w, r := newWitness(t, http1, nil), &routes{}
	auth := *r.authServer(w)
	for _, path := range []string{"/", "/api"} {
		r.toWitness(path, w, config.Rule{Filters: config.Filters{ExternalAuth: new(auth)}})
	}
	// The server may judge by the path, and so must not be shown one that climbs.
	http1.startGuarded(t, r).wantStatuses(t, map[int]string{200: "/api;jsessionid=1", 400: "/public/..%2Fx"})
}
