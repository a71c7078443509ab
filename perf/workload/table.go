package workload

import (
	"net/http"
	"slices"
	"strings"
)

var (
	oneRoute   = []Route{{Prefix: "/", Backend: "app"}}
	oneGet     = []Request{{Method: http.MethodGet, URI: "/items/42", Backend: "app"}}
	closingGet = []Request{{Method: http.MethodGet, URI: "/items/42", Backend: "app", Headers: []Pair{Close}}}
	twiceLocal = Target{Metric: CPU, Local: 2, Remote: 1.4}
	notBehind  = Target{Metric: CPU, Local: 1, Remote: 1}
)

// All returns every workload, in the order of the report.
func All() []Workload { return slices.Concat(cleartextHTTP1(), otherProtocols()) }

func cleartextHTTP1() []Workload {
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
			Routes: oneRoute, Requests: closingGet,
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
			Name: "upload", Description: "POST with a 1 MiB body, 16 connections",
			Protocol: HTTP1, Connections: 16, ResponseSize: 128,
			Routes: oneRoute, Unmapped: true, Requests: []Request{{
				Method: http.MethodPost, URI: "/files", Backend: "app",
				Headers: []Pair{{"Content-Type", "application/octet-stream"}},
				Body:    text("upload", 1<<20),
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

func otherProtocols() []Workload {
	return []Workload{
		{
			Name: "h2c", Description: "HTTP/2 in cleartext, 8 connections of 16 streams, 128-byte responses",
			Protocol: HTTP2, Connections: 8, Streams: 16, ResponseSize: 128,
			Routes: oneRoute, Requests: oneGet,
			Targets: []Target{twiceLocal},
		},
		{
			Name: "h2", Description: "HTTP/2 over TLS, 8 connections of 16 streams, 128-byte responses",
			Protocol: HTTP2, TLS: true, Connections: 8, Streams: 16, ResponseSize: 128,
			Routes: oneRoute, Requests: oneGet,
			Targets: []Target{twiceLocal},
		},
		{
			Name: "https", Description: "HTTP/1.1 over TLS, 64 connections, 128-byte responses",
			Protocol: HTTP1, TLS: true, Connections: 64, ResponseSize: 128,
			Routes: oneRoute, Requests: oneGet,
			Targets: []Target{notBehind},
		},
		{
			Name: "handshake", Description: "a full TLS handshake for each request, 64 at a time",
			Protocol: HTTP1, TLS: true, Connections: 64, ResponseSize: 128,
			Routes: oneRoute, Requests: closingGet,
			Targets: []Target{notBehind},
		},
		{
			Name: "grpc", Description: "unary gRPC calls in cleartext, 8 connections of 16 streams",
			Protocol: GRPC, Connections: 8, Streams: 16, ResponseSize: 128,
			Routes: []Route{{Prefix: "/shop.Items", Backend: "app"}}, Requests: []Request{{
				Method: http.MethodPost, URI: "/shop.Items/Get", Backend: "app",
				Headers: []Pair{{"Content-Type", "application/grpc"}, {"TE", "trailers"}},
				Body:    grpcMessage("call", 32),
			}},
			Targets: []Target{notBehind},
		},
		{
			Name: "tcp", Description: "the traffic of http1 through a TCP route",
			Protocol: TCP, Connections: 64, ResponseSize: 128,
			Routes: oneRoute, Requests: oneGet,
			Targets: []Target{notBehind},
		},
	}
}
