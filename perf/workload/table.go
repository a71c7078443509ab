package workload

import (
	"cmp"
	"slices"
)

const kib, mib = 1 << 10, 1 << 20

// Set is a name for several workloads.
type Set struct {
	Name, Description string
	Workloads         []Workload
}

// DefaultSet is run unless others are chosen.
const DefaultSet = "targets"

// Sets returns every workload once, in the order of the report.
func Sets() []Set {
	return []Set{
		{DefaultSet, "the workloads that have targets", completed(targets())},
		{"policies", "what the access log and each edge policy add to http1", completed(policies())},
		{"routing", "numbers of routes, regular expressions and filters", completed(routing())},
		{"concurrency", "numbers of connections and streams", completed(concurrency())},
		{"bodies", "sizes of responses and requests", completed(bodies())},
	}
}

// Quick names the workloads of a first look.
var Quick = []string{"http1", "h2c", "idle"}

// All returns the workloads of every set.
func All() (all []Workload) {
	for _, set := range Sets() {
		all = append(all, set.Workloads...)
	}
	return all
}

// noBody is a ResponseSize of zero in the tables, where zero itself means the usual.
const noBody = -1

// completed fills in what a row of the tables leaves out, from http1.
func completed(rows []Workload) []Workload {
	for i := range rows {
		w := &rows[i]
		w.Protocol, w.Connections = cmp.Or(w.Protocol, HTTP1), cmp.Or(w.Connections, 64)
		w.ResponseSize = max(0, cmp.Or(w.ResponseSize, 128))
		if w.Routes == nil {
			w.Routes = oneRoute
		}
		if w.Requests == nil {
			w.Requests = get()
		}
		if w.Targets == nil {
			w.Targets = cpu(1, 1)
		}
		w.Unmapped = w.Bulk() || w.Protocol != GRPC && w.Requests[0].Body != ""
	}
	return rows
}

func cpu(local, remote float64) []Target {
	return []Target{{Metric: CPU, Local: local, Remote: remote}}
}

func targets() []Workload {
	overNjs := slices.Concat([]Target{{Metric: CPU, Peer: "nginx-njs", Local: 2, Remote: 2}}, cpu(1, 1))
	lowest := []Target{{Metric: P50, Local: 1, Remote: 1}, {Metric: P99, Local: 1, Remote: 1}}
	oneKiB := []Target{{Metric: IdleMemory, Limit: kib, Local: 1, Remote: 1}}
	site := siteRoutes(1000)
	return []Workload{
		{Name: "http1", Description: "HTTP/1.1, 64 connections, 128-byte responses", Curve: true, Targets: cpu(1.4, 1.25)},
		{Name: "rules", Description: "seven rules on one path, chosen by header and query", Routes: tenantRoutes, Requests: []Request{tenantRequest}, Targets: overNjs},
		{Name: "large", Description: "1 MiB responses, 16 connections", Connections: 16, ResponseSize: mib, Targets: cpu(1.3, 1.3)},
		{Name: "latency", Description: "one connection, one request at a time", Connections: 1, Targets: lowest},
		{Name: "connect", Description: "a new connection for each request, 64 at a time", Requests: get(Close)},
		{Name: "post", Description: "POST with a 512-byte body", Requests: post(512)},
		{Name: "upload", Description: "POST with a 1 MiB body, 16 connections", Connections: 16, Requests: post(mib)},
		{Name: "browser", Description: "browser-like heads, 1,000 routes, a different path each time", Routes: site, Requests: browse(site, 10000, browserHeaders...)},
		{Name: "h2c", Description: "HTTP/2 in cleartext, 8 connections of 16 streams", Protocol: HTTP2, Connections: 8, Streams: 16, Targets: cpu(2, 1.4)},
		{Name: "h2", Description: "HTTP/2 over TLS, 8 connections of 16 streams", Protocol: HTTP2, TLS: true, Connections: 8, Streams: 16, Curve: true, Targets: cpu(2, 1.4)},
		{Name: "https", Description: "HTTP/1.1 over TLS", TLS: true},
		{Name: "handshake", Description: "a full TLS handshake for each request, 64 at a time", TLS: true, Requests: get(Close)},
		{Name: "grpc", Description: "unary gRPC calls in cleartext, 8 connections of 16 streams", Protocol: GRPC, Connections: 8, Streams: 16, Routes: grpcRoute, Requests: grpcCall},
		{Name: "websocket", Description: "128-byte messages echoed over 64 WebSockets", Protocol: WebSocket},
		{Name: "tcp", Description: "the traffic of http1 through a TCP route", Protocol: TCP},
		{Name: "udp", Description: "128-byte datagrams echoed over 64 flows", Protocol: UDP},
		{Name: "idle", Description: "memory of 5,000 connections that made one request each", Connections: 5000, Idle: true, Targets: oneKiB},
	}
}

// priced is http1 with a feature.
func priced(feature Feature, description string, headers ...Pair) Workload {
	return Workload{Name: string(feature), Description: description, Feature: feature, Over: "http1", Requests: get(headers...)}
}

func policies() []Workload {
	return []Workload{
		priced(AccessLog, "a line of JSON in a file for each request"),
		priced(Allow, "an address list of 4 entries"),
		priced(AllowMany, "an address list of 1,000 entries"),
		priced(RateLimit, "a rate limit for each client, never reached"),
		priced(TrustedProxy, "the client's address from a trusted proxy's header", Pair{"X-Forwarded-For", TrueClient}),
		priced(BodyLimit, "a limit on request bodies, never reached"),
		priced(Basic, "Basic authentication of one user", basicCredentials),
		priced(AuthHTTP, "an HTTP authentication server is asked each time", bearerToken),
		priced(AuthGRPC, "a gRPC authentication server is asked each time", bearerToken),
	}
}

func routing() []Workload {
	over := func(routes int, name, description string, feature Feature) Workload {
		site := siteRoutes(routes)
		return Workload{Name: name, Description: description, Feature: feature, Over: "http1", Routes: site, Requests: browse(site, 10000)}
	}
	return []Workload{
		over(10, "routes-10", "10 path prefixes, a different path each time", ""),
		over(100, "routes-100", "100 path prefixes, a different path each time", ""),
		over(10000, "routes-10000", "10,000 path prefixes, a different path each time", ""),
		over(50, "regex", "50 regular expressions, a different path each time", Regex),
		priced(Filters, "a path rewritten, and a header set each way"),
		priced(Weights, "two backends, weighted 9 to 1"),
		priced(Mirror, "each request copied to a second backend"),
	}
}

func concurrency() []Workload {
	return []Workload{
		{Name: "connections-8", Description: "HTTP/1.1, 8 connections", Connections: 8},
		{Name: "connections-1000", Description: "HTTP/1.1, 1,000 connections", Connections: 1000},
		{Name: "connections-5000", Description: "HTTP/1.1, 5,000 connections", Connections: 5000},
		{Name: "streams-1", Description: "HTTP/2 in cleartext, 64 connections of 1 stream", Protocol: HTTP2, Streams: 1},
		{Name: "streams-100", Description: "HTTP/2 in cleartext, 2 connections of 100 streams", Protocol: HTTP2, Connections: 2, Streams: 100},
		{
			Name: "idle-tls", Description: "memory of 2,000 TLS connections that made one request each", TLS: true, Connections: 2000,
			Idle: true, Targets: []Target{{Metric: IdleMemory, Local: 1, Remote: 1}},
		},
	}
}

func bodies() []Workload {
	return []Workload{
		{Name: "response-0", Description: "empty responses", ResponseSize: noBody},
		{Name: "response-16k", Description: "16 KiB responses", ResponseSize: 16 * kib},
		{Name: "response-16m", Description: "16 MiB responses, 4 connections", Connections: 4, ResponseSize: 16 * mib},
		{Name: "request-0", Description: "POST with an empty body", Requests: post(0)},
		{Name: "request-16k", Description: "POST with a 16 KiB body", Requests: post(16 * kib)},
		{Name: "request-16m", Description: "POST with a 16 MiB body, 4 connections", Connections: 4, Requests: post(16 * mib)},
		{Name: "h2-large", Description: "1 MiB responses by HTTP/2 over TLS, 4 connections of 4 streams", Protocol: HTTP2, TLS: true, Connections: 4, Streams: 4, ResponseSize: mib},
		{Name: "h2-upload", Description: "1 MiB bodies by HTTP/2 over TLS, 4 connections of 4 streams", Protocol: HTTP2, TLS: true, Connections: 4, Streams: 4, Requests: post(mib)},
	}
}
