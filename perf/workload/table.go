package workload

import (
	"net/http"
	"strings"
)

var (
	oneRoute  = []Route{{Prefix: "/", Backend: "app"}}
	oneGet    = []Request{{Method: http.MethodGet, URI: "/items/42", Backend: "app"}}
	notBehind = Target{Metric: CPU, Local: 1, Remote: 1}
)

// All returns every workload, in the order of the report.
func All() []Workload {
	return []Workload{
		{
			Name: "http1", Description: "HTTP/1.1, 64 connections, 128-byte responses",
			Protocol: HTTP1, Connections: 64, ResponseSize: 128,
			Routes: oneRoute, Requests: oneGet,
			Targets: []Target{{Metric: CPU, Local: 1.4, Remote: 1.25}},
		},
		{
			Name: "rules", Description: "seven rules on one path, chosen by header and query",
			Protocol: HTTP1, Connections: 64, ResponseSize: 128,
			Routes: tenantRoutes, Requests: []Request{tenantRequest},
			Targets: []Target{{Metric: CPU, Peer: "nginx-njs", Local: 2, Remote: 2}, notBehind},
		},
		{
			Name: "large", Description: "1 MiB responses, 16 connections",
			Protocol: HTTP1, Connections: 16, ResponseSize: 1 << 20,
			Routes: oneRoute, Requests: oneGet, Unmapped: true,
			Targets: []Target{{Metric: CPU, Local: 1.3, Remote: 1.3}},
		},
		{
			Name: "latency", Description: "one connection, one request at a time",
			Protocol: HTTP1, Connections: 1, ResponseSize: 128,
			Routes: oneRoute, Requests: oneGet,
			Targets: []Target{{Metric: P50, Local: 1, Remote: 1}, {Metric: P99, Local: 1, Remote: 1}},
		},
		{
			Name: "connect", Description: "a new connection for each request, 64 at a time",
			Protocol: HTTP1, Connections: 64, ResponseSize: 128,
			Routes: oneRoute, Requests: []Request{{
				Method: http.MethodGet, URI: "/items/42", Backend: "app",
				Headers: []Pair{{"Connection", "close"}},
			}},
			Targets: []Target{notBehind},
		},
		{
			Name: "post", Description: "POST with a 512-byte body, 64 connections",
			Protocol: HTTP1, Connections: 64, ResponseSize: 128,
			Routes: oneRoute, Unmapped: true, Requests: []Request{{
				Method: http.MethodPost, URI: "/items", Backend: "app",
				Headers: []Pair{{"Content-Type", "application/json"}},
				Body:    `{"note":"` + strings.Repeat("x", 501) + `"}`,
			}},
			Targets: []Target{notBehind},
		},
		{
			Name: "browser", Description: "browser-like heads, 1,000 routes, a different path each time",
			Protocol: HTTP1, Connections: 64, ResponseSize: 128,
			Routes: siteRoutes(1000), Requests: browse(siteRoutes(1000), 10000),
			Targets: []Target{notBehind},
		},
	}
}
