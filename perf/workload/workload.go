// Package workload describes what is measured: the routes that every gateway
// is given, the requests sent to it, and the ratios that Sluice aims for.
package workload

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"slices"
)

// Host is the hostname of every route and request.
const Host = "shop.example.com"

// Protocol is what the gateway is asked to carry.
type Protocol string

// Backends speak HTTP/1.1, except to gRPC. TCP is HTTP/1.1 that the gateway does not read.
const (
	HTTP1 Protocol = "http/1.1"
	HTTP2 Protocol = "h2"
	GRPC  Protocol = "grpc"
	TCP   Protocol = "tcp"
	// Under these two, a request is a message that the backend echoes.
	WebSocket Protocol = "websocket"
	UDP       Protocol = "udp"
)

// What every TLS workload negotiates, by OpenSSL's names.
const (
	TLSVersion  = "TLSv1.3"
	Cipher      = "TLS_AES_128_GCM_SHA256"
	KeyExchange = "X25519"
)

// bulkSize is the body size above which servers are tuned for bulk, and mediumSize the most that is Medium.
const bulkSize, mediumSize = 1 << 10, 16 << 10

// Workload is one block of the report.
type Workload struct {
	Name        string
	Description string
	Protocol    Protocol
	// TLS is on the client's leg only.
	TLS         bool
	Connections int
	// Streams is how many requests each HTTP/2 connection has open.
	Streams int
	// Routes are in order of precedence, for peers that take the first match.
	Routes []Route
	// Requests are sent in turn, over and over.
	Requests     []Request
	ResponseSize int
	// Unmapped says that Sluice by design moves this traffic to plain TCP.
	Unmapped bool
	Feature  Feature
	// Refusing changes the one value of a guard's configuration that has it turn the load away.
	Refusing bool
	// Over names the workload that this one adds to, and is priced against.
	Over string
	// Idle has each connection make one request and stay open. The figure is then memory.
	Idle bool
	// Curve asks for latency at several loads, and not only at half.
	Curve   bool
	Targets []Target
	// Own is set when the routes are a user's.
	Own *Own
}

// Pair is a header or a query parameter.
type Pair struct{ Name, Value string }

// Close is the header that gives each request a connection of its own.
var Close = Pair{"Connection", "close"}

// Route is a rule with one match and one backend.
type Route struct {
	// Prefix is matched by whole segments. Only the root ends in a slash.
	// For gRPC it names a service.
	Prefix  string
	Method  string
	Headers []Pair
	Query   []Pair
	Backend string
}

// Conditional reports whether the route looks at more than the path.
func (r Route) Conditional() bool {
	return r.Method != "" || len(r.Headers) > 0 || len(r.Query) > 0
}

// Request is a request to Host, with the backend that has to answer it.
type Request struct {
	Method  string
	URI     string
	Headers []Pair
	Body    string
	Backend string
}

// Metric is a figure of which less is better.
type Metric string

// The metrics that a target can be set on.
const (
	CPU Metric = "cpu"
	P50 Metric = "p50"
	P99 Metric = "p99"
	// IdleMemory is in bytes for each connection.
	IdleMemory Metric = "idleMemory"
)

// Target is the least that a peer's figure divided by Sluice's should be.
type Target struct {
	Metric Metric
	// Peer names the gateway to compare with. Empty means the best of them.
	Peer          string
	Local, Remote float64
	// Limit, unless zero, takes the place of the peer's figure.
	Limit float64
}

// Conditional reports whether any route looks at more than the path.
func (w Workload) Conditional() bool {
	return slices.ContainsFunc(w.Routes, Route.Conditional)
}

// Bulk reports whether responses are large enough for servers to be tuned for them.
func (w Workload) Bulk() bool { return w.ResponseSize > bulkSize }

// Uploads reports the same of request bodies.
func (w Workload) Uploads() bool {
	return slices.ContainsFunc(w.Requests, func(r Request) bool { return len(r.Body) > bulkSize })
}

// Medium reports whether bodies are bulk, yet small enough for one buffer to beat splicing.
func (w Workload) Medium() bool {
	return (w.Bulk() || w.Uploads()) && max(w.ResponseSize, len(w.Requests[0].Body)) <= mediumSize
}

// Multiplexed reports whether the client speaks HTTP/2.
func (w Workload) Multiplexed() bool { return w.Protocol == HTTP2 || w.Protocol == GRPC }

// Concurrency is how many requests are open at once.
func (w Workload) Concurrency() int { return w.Connections * max(1, w.Streams) }

// Echoes reports whether the traffic is messages that come back as they were sent.
func (w Workload) Echoes() bool { return w.Protocol == WebSocket || w.Protocol == UDP }

// Layer4 reports whether the gateway passes the traffic on unread.
func (w Workload) Layer4() bool { return w.Protocol == TCP || w.Protocol == UDP }

// Closes reports whether each request has a connection of its own.
func (w Workload) Closes() bool { return slices.Contains(w.Requests[0].Headers, Close) }

// Authority is the Host of the requests.
func (w Workload) Authority() string {
	if w.Own != nil {
		return w.Own.URL.Host
	}
	return Host
}

// Scheme is that of the client's URLs.
func (w Workload) Scheme() string {
	if w.TLS {
		return "https"
	}
	return "http"
}

// Backends returns the names of the routes' backends, sorted.
func (w Workload) Backends() []string {
	var names []string
	for _, route := range w.Routes {
		names = append(names, route.Backend)
	}
	if w.Has(Weights) || w.Has(Mirror) {
		names = append(names, SecondBackend)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Response returns the body that a backend answers with.
func (w Workload) Response(backend string) string {
	if backend == SecondBackend {
		backend = w.Routes[0].Backend // either may answer a request
	}
	if w.Protocol == GRPC {
		return grpcMessage(backend, w.ResponseSize)
	}
	return text(backend, w.ResponseSize)
}

// text starts with a name and has no period, so that a wrong sender and
// reordered bytes both show.
func text(name string, size int) string {
	body := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(name))).Read(body) // never fails
	for i, random := range body {
		body[i] = 'a' + random%26
	}
	copy(body, name+" ")
	return string(body)
}

// grpcMessage is size bytes in all: a flag, a length, and text that no gateway decodes.
func grpcMessage(name string, size int) string {
	const prefixSize = 5
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(size-prefixSize))) + text(name, size-prefixSize)
}
