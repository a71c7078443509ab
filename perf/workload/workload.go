// Package workload describes what is measured: the routes that every gateway
// is given, the requests sent to it, and the ratios that Sluice aims for.
package workload

import (
	"crypto/sha256"
	"math/rand/v2"
	"slices"
)

// Host is the hostname of every route and request.
const Host = "shop.example.com"

// Protocol is what the client speaks. It decides the load generator.
type Protocol string

// HTTP1 is HTTP/1.1 in cleartext.
const HTTP1 Protocol = "http/1.1"

// Workload is one block of the report.
type Workload struct {
	Name        string
	Description string
	Protocol    Protocol
	Connections int
	// Routes are in order of precedence, for peers that take the first match.
	Routes []Route
	// Requests are sent in turn, over and over.
	Requests     []Request
	ResponseSize int
	// Unmapped says that Sluice by design moves this traffic to plain TCP.
	Unmapped bool
	Targets  []Target
}

// Pair is a header or a query parameter.
type Pair struct{ Name, Value string }

// Route is an HTTPRoute rule with one match and one backend.
type Route struct {
	// Prefix is matched by whole segments. Only the root ends in a slash.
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
)

// Target is the least that a peer's figure divided by Sluice's should be.
type Target struct {
	Metric Metric
	// Peer names the gateway to compare with. Empty means the best of them.
	Peer          string
	Local, Remote float64
}

// Conditional reports whether any route looks at more than the path.
func (w Workload) Conditional() bool {
	return slices.ContainsFunc(w.Routes, Route.Conditional)
}

// Bulk reports whether responses are large enough for servers to be tuned for them.
func (w Workload) Bulk() bool { return w.ResponseSize > 1<<10 }

// Backends returns the names of the routes' backends, sorted.
func (w Workload) Backends() []string {
	var names []string
	for _, route := range w.Routes {
		names = append(names, route.Backend)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Response returns the body that a backend answers with. It starts with the
// backend's name and has no period, so that a wrong backend and reordered
// bytes both show.
func (w Workload) Response(backend string) string {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(backend))))
	body := []byte(backend + " ")
	for len(body) < w.ResponseSize {
		body = append(body, byte('a'+random.IntN(26)))
	}
	return string(body[:w.ResponseSize])
}
