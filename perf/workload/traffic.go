package workload

import (
	"fmt"
	"math/rand/v2"
	"net/http"
)

var oneRoute = []Route{{Prefix: "/", Backend: "app"}}

func get(headers ...Pair) []Request {
	return []Request{{Method: http.MethodGet, URI: "/items/42", Backend: "app", Headers: headers}}
}

func post(size int) []Request {
	return []Request{{
		Method: http.MethodPost, URI: "/items", Backend: "app",
		Headers: []Pair{{"Content-Type", "application/octet-stream"}}, Body: text("upload", size),
	}}
}

var (
	grpcRoute = []Route{{Prefix: "/shop.Items", Backend: "app"}}
	grpcCall  = []Request{{
		Method: http.MethodPost, URI: "/shop.Items/Get", Backend: "app",
		Headers: []Pair{{"Content-Type", "application/grpc"}, {"TE", "trailers"}},
		Body:    grpcMessage("call", 32),
	}}
)

// tenantRoutes share one path. Gateway API ranks them by method, then by the
// number of headers, then by the number of query parameters.
var tenantRoutes = []Route{
	{Prefix: "/api", Method: http.MethodPost, Headers: []Pair{{"X-Tenant", "acme"}}, Backend: "acme-writes"},
	{Prefix: "/api", Headers: []Pair{{"X-Tenant", "acme"}, {"X-Canary", "true"}}, Backend: "acme-canary"},
	{Prefix: "/api", Headers: []Pair{{"X-Tenant", "globex"}}, Query: []Pair{{"version", "2"}}, Backend: "globex-v2"},
	{Prefix: "/api", Headers: []Pair{{"X-Tenant", "acme"}}, Query: []Pair{{"version", "2"}}, Backend: "acme-v2"},
	{Prefix: "/api", Headers: []Pair{{"X-Tenant", "acme"}}, Backend: "acme"},
	{Prefix: "/api", Query: []Pair{{"preview", "1"}}, Backend: "preview"},
	{Prefix: "/api", Backend: "stable"},
}

// tenantRequest matches the middle rule: neither the best nor the worst case
// for a peer that tries them in turn.
var tenantRequest = Request{
	Method:  http.MethodGet,
	URI:     "/api/orders?page=3&version=2",
	Headers: []Pair{{"Accept", "application/json"}, {"X-Tenant", "acme"}},
	Backend: "acme-v2",
}

var browserHeaders = []Pair{
	{"Connection", "keep-alive"},
	{"sec-ch-ua", `"Chromium";v="140", "Not=A?Brand";v="24"`},
	{"sec-ch-ua-mobile", "?0"},
	{"sec-ch-ua-platform", `"Linux"`},
	{"Upgrade-Insecure-Requests", "1"},
	{"User-Agent", "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"},
	{"Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8"},
	{"Sec-Fetch-Site", "same-origin"},
	{"Sec-Fetch-Mode", "navigate"},
	{"Sec-Fetch-User", "?1"},
	{"Sec-Fetch-Dest", "document"},
	{"Referer", "https://" + Host + "/search?q=garden+chairs"},
	{"Accept-Encoding", "gzip, deflate, br, zstd"},
	{"Accept-Language", "en-GB,en;q=0.9,de;q=0.8"},
	{"Cookie", "session=7f3a9c1e5b8d4f20a6c3e9b17d5f8a42; theme=dark; cart=c2a1-77e0-4b9d; " +
		"consent=essential%2Canalytics; visitor=V1.2.1834420957.1758034112; experiment=checkout-b"},
}

// siteRoutes returns n path prefixes, spread over ten backends.
func siteRoutes(n int) []Route {
	sections := []string{"catalog", "account", "media", "help", "api/v1", "api/v2", "partners"}
	routes := make([]Route, n)
	for i := range routes {
		routes[i] = Route{
			Prefix:  fmt.Sprintf("/%s/area-%d", sections[i%len(sections)], i),
			Backend: fmt.Sprintf("site-%d", i%10),
		}
	}
	return routes
}

// browse returns n requests with distinct paths that jump between the routes,
// the same in every run.
func browse(routes []Route, n int, headers ...Pair) []Request {
	requests := make([]Request, n)
	for i, page := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		route := routes[page%len(routes)]
		requests[i] = Request{
			Method:  http.MethodGet,
			URI:     fmt.Sprintf("%s/pages/%d.html?from=menu", route.Prefix, page),
			Headers: headers,
			Backend: route.Backend,
		}
	}
	return requests
}
