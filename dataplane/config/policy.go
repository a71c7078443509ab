package config

import (
	"cmp"
	"time"

	"go4.org/netipx"
)

// Policy is what the edge policies of a listener or a rule add up to. A request
// must pass the listener's Guards and then the rule's.
type Policy struct {
	// Guards go from the broadest target to the narrowest.
	Guards []*Guard
	// IdentityHeaders are dropped from the client's request, in any spelling, as
	// only an authentication server may set them.
	IdentityHeaders []string
	// Limits of a rule replace its listener's, field by field.
	Limits ExchangeLimits
}

// Guard holds the checks of one edge policy, in the order that they are made.
type Guard struct {
	Name string // the policy's namespace/name
	// Invalid refuses everything, as the policy cannot be carried out.
	Invalid bool
	// A client must be outside Deny, and inside Allow unless that is nil.
	Allow, Deny *netipx.IPSet
	RateLimits  []RateLimit
	Basic       *BasicAuth
	External    *ExternalAuth
}

// Restricts reports whether the guard decides who gets in, and not only how often.
func (g *Guard) Restricts() bool {
	return g.Invalid || g.Allow != nil || g.Deny != nil || g.Basic != nil || g.External != nil
}

// RateLimit is a token bucket for each key, on each node. All the targets of a
// policy share its buckets, which last for as long as the Guard's Name and this
// value stay the same.
type RateLimit struct {
	Requests int
	Per      time.Duration
	Burst    int
	Key      RateKey
	Header   string // for ByHeader
}

// RateKey says which requests share a bucket.
type RateKey uint8

// Under ByHeader, requests that lack the header are counted by client.
const (
	ByClient RateKey = iota
	ByHeader
	Together
)

// BasicAuth admits the users of an htpasswd file.
type BasicAuth struct {
	Realm string
	// Users maps each name to its password's hash. access.ParseUsers makes it.
	Users map[string]string
	// UserHeader, unless empty, tells the backend the user's name.
	UserHeader string
	// KeepCredentials forwards the Authorization field.
	KeepCredentials bool
}

// ExternalAuth asks a server about each request. Any failure refuses the request.
type ExternalAuth struct {
	// Service is the zero key for an invalid reference.
	Service ServiceKey
	GRPC    bool          // Envoy's ext_authz protocol
	Timeout time.Duration // never zero

	// Path goes before the client's path and query or, with FixedPath, in their place.
	Path      string
	FixedPath bool
	// RequestHeaders go to the server: under HTTP besides those that always do, and
	// under gRPC alone. Empty under gRPC means all.
	RequestHeaders []string
	// ResponseHeaders of an HTTP server's approval go to the backend. Empty means all.
	ResponseHeaders []string
	// BodyBytes is how long a body the server is shown. Zero shows none.
	BodyBytes int
	// SignIn, unless empty, is where a 401 sends a browser. The URL that it
	// asked for is added as the query parameter ReturnParameter.
	SignIn, ReturnParameter string
}

// ExchangeLimits bound one request, or one connection of a TCP or TLS route. A zero
// field leaves the broader setting in force.
type ExchangeLimits struct {
	BodyBytes int64 // of a request; NoLimit lifts a broader one

	ConnectTimeout, SilenceTimeout, TunnelTimeout time.Duration
}

// Or returns l with its zero fields taken from broader.
func (l ExchangeLimits) Or(broader ExchangeLimits) ExchangeLimits {
	return ExchangeLimits{
		BodyBytes:      cmp.Or(l.BodyBytes, broader.BodyBytes),
		ConnectTimeout: cmp.Or(l.ConnectTimeout, broader.ConnectTimeout),
		SilenceTimeout: cmp.Or(l.SilenceTimeout, broader.SilenceTimeout),
		TunnelTimeout:  cmp.Or(l.TunnelTimeout, broader.TunnelTimeout),
	}
}

// NoLimit is the ExchangeLimits.BodyBytes that allows any size.
const NoLimit = -1

// PortPolicy holds what applies before a request names its listener.
type PortPolicy struct {
	// TrustedProxies may say who their client is. It may be nil.
	TrustedProxies *netipx.IPSet
	// ProxyProtocol has each connection from a trusted proxy begin with a PROXY header.
	ProxyProtocol bool

	// The rest replace the engine's Limits, unless zero. Connections counts those
	// to this Gateway's port, on each node.
	HeadBytes, HeadFields, Streams, Connections int

	HandshakeTimeout, HeadTimeout, IdleTimeout, UDPTimeout time.Duration
}
