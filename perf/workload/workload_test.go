package workload

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

// firstMatch routes a request as a peer that tries the routes in turn would.
func firstMatch(t *testing.T, routes []Route, request Request) string {
	uri, err := url.ParseRequestURI(request.URI)
	if err != nil {
		t.Fatal(err)
	}
	for _, route := range routes {
		if strings.HasPrefix(uri.Path+"/", strings.TrimSuffix(route.Prefix, "/")+"/") &&
			(route.Method == "" || route.Method == request.Method) &&
			!slices.ContainsFunc(route.Headers, func(p Pair) bool { return !slices.Contains(request.Headers, p) }) &&
			!slices.ContainsFunc(route.Query, func(p Pair) bool { return uri.Query().Get(p.Name) != p.Value }) {
			return route.Backend
		}
	}
	return ""
}

func TestRequestsNameTheBackendThatTheRoutesChoose(t *testing.T) {
	for _, w := range All() {
		for _, request := range append(w.Checks(), w.Requests[:min(50, len(w.Requests))]...) {
			if got := firstMatch(t, w.Routes, request); got != request.Backend {
				t.Errorf("%s: %s %s reaches %q, not %q", w.Name, request.Method, request.URI, got, request.Backend)
			}
		}
	}
}

func TestChecksReachEveryRule(t *testing.T) {
	checks := Workload{Routes: tenantRoutes}.Checks()
	for _, route := range tenantRoutes {
		if !slices.ContainsFunc(checks, func(r Request) bool { return r.Backend == route.Backend }) {
			t.Errorf("no check reaches %s", route.Backend)
		}
	}
}

func TestBrowsingVisitsEveryRouteAndNoPathTwice(t *testing.T) {
	paths, prefixes := map[string]bool{}, map[string]bool{}
	for _, request := range browse(siteRoutes(1000), 10000) {
		prefix, _, _ := strings.Cut(request.URI, "/pages/")
		paths[request.URI], prefixes[prefix] = true, true
	}
	if len(paths) != 10000 || len(prefixes) != 1000 {
		t.Errorf("%d paths under %d routes", len(paths), len(prefixes))
	}
}

func TestResponseIsStableAndTellsBackendsApart(t *testing.T) {
	w := Workload{ResponseSize: 128}
	body := w.Response("a")
	if len(body) != 128 || body != w.Response("a") || body == w.Response("b") {
		t.Errorf("a answers %q, then %q; b answers %q", body, w.Response("a"), w.Response("b"))
	}
}
