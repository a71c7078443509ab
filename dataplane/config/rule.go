package config

import (
	"time"

	"sluice.dev/sluice/matcher"
)

// Rule is what happens to a request that a route rule matched.
type Rule struct {
	Kind  string // of the route
	Route string // namespace/name
	Index int    // position in the route
	Name  string // may be empty
	// Matches are those that lead here. They are kept only to be shown.
	Matches []matcher.Match

	// Invalid makes the rule answer 500, as when a filter cannot be resolved.
	Invalid  bool
	Filters  Filters
	Backends []Backend
	Timeouts Timeouts
	// GRPC marks a GRPCRoute's rule, whose backends speak HTTP/2.
	GRPC    bool
	Retry   *Retry
	Session *Session
	// Policy is the route's and the rule's own. It may be nil.
	Policy *Policy
}

// Retry repeats a request that failed or got one of the Codes, whatever its method.
type Retry struct {
	Codes    []int
	Attempts int           // after the first
	Backoff  time.Duration // the least wait before each
}

// Session keeps a client on one endpoint by means of a token.
type Session struct {
	// Name is the cookie's or the header's, and is a valid HTTP token.
	Name   string
	Header bool
	// Lifetime is how long a token counts. Zero means for ever.
	Lifetime time.Duration
	// Permanent gives the cookie a Max-Age, so that it outlives the browser.
	Permanent bool
}

// Backend is one weighted destination of a Rule.
type Backend struct {
	Weight uint32
	// Service is the zero key for an invalid reference, whose share of
	// requests is answered with 500.
	Service ServiceKey
	// Filters run after the rule's own.
	Filters Filters
}

// Timeouts are a rule's own time limits. Zero means no limit.
type Timeouts struct {
	// Set is true if the rule names either timeout, even as "0s". They then
	// replace the engine's limit on silence.
	Set            bool
	Request        time.Duration
	BackendRequest time.Duration
}

// Filters holds the filters of a rule or a backend; nil means absent.
type Filters struct {
	ExternalAuth    *ExternalAuth // runs before the others
	RequestHeaders  *HeaderEdit
	ResponseHeaders *HeaderEdit
	Redirect        *Redirect
	Rewrite         *Rewrite
	CORS            *CORS
	Mirrors         []Mirror
}

// Mirror sends a copy of Numerator in Denominator requests to a Service.
type Mirror struct {
	Service                ServiceKey
	Numerator, Denominator uint32
}

// CORS answers preflight requests and marks responses. Its texts are the route's
// own, and are valid in a header; any list may be or hold "*".
type CORS struct {
	Origins       []string
	Methods       []string
	Headers       []string
	ExposeHeaders []string
	Credentials   bool
	MaxAge        int // seconds
}

// Redirect answers with a Location. Zero fields keep the request's own.
type Redirect struct {
	Status int
	Scheme string
	Host   string
	Port   uint16
	Path   *PathEdit
}

// Rewrite changes a request before it is forwarded. Zero fields change nothing.
type Rewrite struct {
	Host string
	Path *PathEdit
}
