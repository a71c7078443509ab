package config

import "time"

// Rule is what happens to a request that a route rule matched.
type Rule struct {
	Route string // namespace/name
	Index int    // position in the route
	Name  string // may be empty

	// Invalid makes the rule answer 500, as when a filter cannot be resolved.
	Invalid  bool
	Filters  Filters
	Backends []Backend
	Timeouts Timeouts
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

// Filters holds at most one filter of each kind; nil means absent.
type Filters struct {
	RequestHeaders  *HeaderEdit
	ResponseHeaders *HeaderEdit
	Redirect        *Redirect
	Rewrite         *Rewrite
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
