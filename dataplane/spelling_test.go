package dataplane_test

import (
	"math/rand/v2"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

func TestSpellingsOfAProtectedPath(t *testing.T) {
	w, r, locked := newWitness(t, http1, nil), &routes{}, config.Rule{Policy: guardedBy(onlyElsewhere)}
	r.toWitness("/", w, config.Rule{}).toWitness("/admin", w, locked).toWitness("/broken", w, config.Rule{Invalid: true})
	r.toWitness("/admin/Docs", w, config.Rule{Matches: []matcher.Match{{Path: "/admin/Docs"}}}).toWitness("/admin/a%20b", w, config.Rule{})
	r.toWitness("/staff", w, config.Rule{Policy: guardedBy(onlyLoopback)}).toWitness("/staff/pay", w, config.Rule{Policy: guardedBy(onlyLoopback, onlyElsewhere)})
	r.toWitness("/staff/rota", w, config.Rule{Policy: guardedBy(onlyLoopback)})
	r.toWitness("/filtered", w, config.Rule{Filters: config.Filters{ExternalAuth: &config.ExternalAuth{}}})
	r.entries = append(r.entries, matcher.Entry[*config.Rule]{Match: matcher.Match{PathKind: matcher.PathExact, Path: "/metrics"}, Value: &locked})
	forEachVersion(t, func(t *testing.T, d dialect) {
		g := d.startGuarded(t, r)
		for status, paths := range map[int]string{
			403: `/admin //admin /x/../admin /x/%2e%2E/admin /%61dmin /./admin/ /admin/Docs/../x`,
			400: `/admin;x /;x/admin /admin%2Fx /%2Fadmin /x/..%2Fadmin /x/..;/admin /x/%2e%2e%2fadmin /x\..\admin /admin%5Cx /%2561dmin /admin%00 /admin%3F
				/admin. /admin%20 /ADMIN //host/admin /.;/admin /admin/Docs/..;/x /broken;x /filtered;x /staff/pay;x /metrics/ /Metrics /admin//Docs /admin/%44ocs`,
			200: `/ /administer /a%2Fb /a;b=c /a\b /Other /100%25 /a..b/c. /r/https%253A%252F%252Fa%253Fb;c /admin/Docs/a%2Fb /admin/a%20b /staff/rota;x /metrics/x`,
		} {
			for _, path := range strings.Fields(paths) {
				g.wantGet(t, status, path)
			}
		}
	})
}

func TestSpellingsOfAHost(t *testing.T) {
	g := http1.startGuarded(t, new(routes).toWitness("/", newWitness(t, http1, nil), config.Rule{Policy: guardedBy(onlyLoopback)}))
	for want, hosts := range map[string]string{
		"200": "a.example A.Example.:80 a_b: 127.0.0.1 [::1]:80",
		"400": "a.example.. .a.example a..example %61.example a:80:80 a:80,b a:b a,b a;b u@a [a.example] [::1]x [::1 :80",
	} {
		for _, host := range strings.Fields(hosts) {
			for _, head := range []string{"GET / HTTP/1.1\r\nHost: " + host, "GET http://" + host + "/ HTTP/1.1\r\nHost: a"} {
				if got := g.firstStatus(head + "\r\n\r\n"); got != want {
					t.Errorf("%q: got %s, want %s", head, got, want)
				}
			}
		}
	}
}

var pathParameters = regexp.MustCompile(`;[^/]*`)

func unescaped(p string) string {
	decoded, _ := url.PathUnescape(p) // empty for a path that the server would refuse
	return decoded
}

// backendModels are ways in which servers find the resource for a path.
var backendModels = map[string]func(string) string{
	"literal":        func(p string) string { return p },
	"decoding":       func(p string) string { return path.Clean(unescaped(p)) },
	"decoding twice": func(p string) string { return path.Clean(unescaped(unescaped(p))) },
	"servlet":        func(p string) string { return path.Clean(unescaped(pathParameters.ReplaceAllString(p, ""))) },
	"proxied servlet": func(p string) string {
		return path.Clean(unescaped(pathParameters.ReplaceAllString(path.Clean(unescaped(p)), "")))
	},
	"windows": func(p string) string { return strings.ToLower(path.Clean(strings.ReplaceAll(unescaped(p), `\`, "/"))) },
	"url parser": func(p string) string {
		if u, err := url.Parse(strings.ReplaceAll(p, `\`, "/")); err == nil {
			return path.Clean(u.Path)
		}
		return ""
	},
}

func TestNoBackendFindsAProtectedResourceThroughAnOpenRule(t *testing.T) {
	w, r := newWitness(t, http1, nil), &routes{}
	r.toWitness("/", w, config.Rule{}).toWitness("/admin", w, config.Rule{Policy: guardedBy(onlyElsewhere)}).toWitness("/admin/open", w, config.Rule{})
	g, random := http1.startGuarded(t, r), rand.New(rand.NewPCG(1, 2))
	separators := strings.Fields(`/ / / / // %2F %2f \ %5C %252F`)
	segments := strings.Fields(`admin admin admin Admin %61dmin %2561dmin open open x .. . %2e%2e .%2E %252e%252e ..; .; ; admin;x admin%3Bx open;x`)
	under := func(p, prefix string) bool { return strings.HasPrefix(p+"/", prefix+"/") }
	statuses := map[int]int{}
	for range 3000 {
		target := "/" + segments[random.IntN(len(segments))]
		for range random.IntN(4) {
			target += separators[random.IntN(len(separators))] + segments[random.IntN(len(segments))]
		}
		status, _ := fetch(t, g.client, g.requestFor("GET", target, nil))
		if statuses[status]++; status != 200 {
			continue
		}
		forwarded := w.next(t).RequestURI
		for name, model := range backendModels {
			if resource := model(forwarded); under(resource, "/admin") && !under(resource, "/admin/open") {
				t.Errorf("%s was forwarded as %s, which the %s model reads as %s", target, forwarded, name, resource)
			}
		}
	}
	if len(statuses) != 3 || min(statuses[200], statuses[400], statuses[403]) < 100 {
		t.Errorf("the paths are not varied enough: %v", statuses)
	}
}
