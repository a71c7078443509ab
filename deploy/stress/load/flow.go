// Package load sends requests at a limited rate, checks every byte, and keeps the
// outcome of each. It repeats a request only if HTTP/2 says that it was never processed.
package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"time"
)

// A Protocol is what a flow speaks. On the last three, each message and its reply count as a request.
type Protocol string

// The protocols.
const (
	HTTP1      Protocol = "http1"
	HTTP2      Protocol = "http2"
	GRPC       Protocol = "grpc"
	GRPCStream Protocol = "grpc-stream"
	WebSocket  Protocol = "websocket"
	TCP        Protocol = "tcp"
)

// A Flow is some clients that behave alike. Only Protocol and Address are required.
type Flow struct {
	Name     string // in outcomes; the protocol by default
	Protocol Protocol
	Address  string
	Host     string      // Address by default
	Path     string      // "/" by default
	TLS      *tls.Config // nil for cleartext. The server name defaults to Host
	// Dial connects from elsewhere than this process's network namespace.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	Clients int     // each has one connection at a time; 1 by default
	Rate    float64 // rounds a second for each client, at most; 20 by default
	Streams int     // requests at once in a round, for HTTP2 and GRPC; 1 by default
	Rounds  int     // on a connection before the client closes it; no limit by default

	MaxBody  int64         // each way, with every order of size as likely; 128 KiB by default
	Bodiless bool          // GET, not POST
	Hold     time.Duration // the backend waits up to this long before it replies
	Timeout  time.Duration // for a round; a minute by default
	Abort    bool          // hang up within Hold. Such an outcome is no failure
}

func (f Flow) withDefaults() *Flow {
	f.Name, f.Host, f.Path = cmp.Or(f.Name, string(f.Protocol)), cmp.Or(f.Host, f.Address), cmp.Or(f.Path, "/")
	f.Clients, f.Rate, f.Streams = cmp.Or(f.Clients, 1), cmp.Or(f.Rate, 20), cmp.Or(f.Streams, 1)
	f.MaxBody, f.Timeout = cmp.Or(f.MaxBody, 128<<10), cmp.Or(f.Timeout, time.Minute)
	if f.Dial == nil {
		f.Dial = new(net.Dialer).DialContext
	}
	if f.TLS != nil {
		f.TLS = f.TLS.Clone()
		f.TLS.ServerName = cmp.Or(f.TLS.ServerName, f.Host)
	}
	return &f
}

func (f *Flow) scheme() string {
	if f.TLS != nil {
		return "https"
	}
	return "http"
}

func (f *Flow) url() string { return f.scheme() + "://" + f.Host + f.Path }

// A Target is a gateway in front of package backend. Mix leaves out what needs an empty field.
type Target struct {
	HTTP, HTTPS, TCP string // the listeners' addresses
	// Host leads to a backend by HTTP/1.1, H2CHost by h2c, and GRPCHost has a GRPCRoute.
	Host, H2CHost, GRPCHost string
	TLS                     *tls.Config
	Dial                    func(ctx context.Context, network, address string) (net.Conn, error)
}

// Mix gives every protocol, on kept and on new connections, at about 400 requests a
// second. A stream lasts streamRounds messages, of 20 a second, or for ever if that is 0.
func (t Target) Mix(streamRounds int) (flows []Flow) {
	const hold = 20 * time.Millisecond // so that some requests are in flight at any moment
	for _, f := range []Flow{
		{Name: "http1", Protocol: HTTP1, Address: t.HTTP, Host: t.Host, Clients: 2, Hold: hold},
		{Name: "http1-get", Protocol: HTTP1, Address: t.HTTP, Host: t.Host, Clients: 2, Bodiless: true, MaxBody: 16 << 10},
		{Name: "http1-new", Protocol: HTTP1, Address: t.HTTP, Host: t.Host, Clients: 3, Rounds: 1},
		{Name: "http1-large", Protocol: HTTP1, Address: t.HTTP, Host: t.H2CHost, Rate: 5, MaxBody: 2 << 20},
		{Name: "https1", Protocol: HTTP1, Address: t.HTTPS, Host: t.H2CHost, TLS: t.TLS, Hold: hold},
		{Name: "https1-new", Protocol: HTTP1, Address: t.HTTPS, Host: t.Host, TLS: t.TLS, Rounds: 1},
		{Name: "h2c", Protocol: HTTP2, Address: t.HTTP, Host: t.H2CHost, Streams: 2, Hold: hold},
		{Name: "http2", Protocol: HTTP2, Address: t.HTTPS, Host: t.Host, TLS: t.TLS, Streams: 2, Hold: hold},
		{Name: "http2-new", Protocol: HTTP2, Address: t.HTTPS, Host: t.Host, TLS: t.TLS, Rate: 10, Rounds: 1},
		{Name: "grpc", Protocol: GRPC, Address: t.HTTP, Host: t.GRPCHost, Streams: 2, Hold: hold},
		{Name: "grpc-new", Protocol: GRPC, Address: t.HTTPS, Host: t.GRPCHost, TLS: t.TLS, Rate: 10, Rounds: 1},
		{Name: "grpc-stream", Protocol: GRPCStream, Address: t.HTTP, Host: t.GRPCHost, Rounds: streamRounds},
		{Name: "websocket", Protocol: WebSocket, Address: t.HTTP, Host: t.Host, Rounds: streamRounds},
		{Name: "websocket-tls", Protocol: WebSocket, Address: t.HTTPS, Host: t.Host, TLS: t.TLS, Rounds: streamRounds},
		{Name: "tcp", Protocol: TCP, Address: t.TCP, Host: t.TCP, Rounds: streamRounds},
	} {
		if f.Dial = t.Dial; f.Address != "" && f.Host != "" {
			flows = append(flows, f)
		}
	}
	return flows
}
