package interop

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"testing"
)

// A protocol is a way to carry HTTP, on either side of Sluice.
type protocol struct {
	name       string
	tls, http2 bool
}

var (
	http1  = protocol{name: "http1"}
	https1 = protocol{name: "https1", tls: true}
	h2c    = protocol{name: "h2c", http2: true}
	h2     = protocol{name: "h2", tls: true, http2: true}

	allProtocols   = []protocol{http1, https1, h2c, h2}
	http1Protocols = []protocol{http1, https1}
	http2Protocols = []protocol{h2c, h2}
)

// pairings runs a subtest for each protocol of a client with each of a backend.
func pairings(t *testing.T, clients, backends []protocol, test func(t *testing.T, client, backend protocol)) {
	for _, client := range clients {
		for _, backend := range backends {
			t.Run(client.name+"_to_"+backend.name, func(t *testing.T) { test(t, client, backend) })
		}
	}
}

func protocolOf(r *http.Request) protocol {
	for _, p := range allProtocols {
		if p.tls == (r.TLS != nil) && p.http2 == (r.ProtoMajor == 2) {
			return p
		}
	}
	panic("unreachable")
}

func (p protocol) alpn() string {
	if p.http2 {
		return "h2"
	}
	return "http/1.1"
}

func (p protocol) url(at port) string {
	if p.tls {
		return "https://" + at.address()
	}
	return "http://" + at.address()
}

// listener gives a listener, on a new port, for clients of this protocol.
func (p protocol) listener() listener {
	if p.tls {
		return listener{Protocol: "HTTPS", TLSMode: "Terminate", Port: newPort()}
	}
	return listener{Protocol: "HTTP", Port: newPort()}
}

// service gives a Service for backends of this protocol. Under TLS, ALPN alone chooses the version.
func (p protocol) service(endpoints ...port) service {
	s := service{Name: p.name, TLS: p.tls, Ports: endpoints}
	if p == h2c {
		s.AppProtocol = "kubernetes.io/h2c"
	}
	return s
}

// tuning changes how a client or a backend receives. The zero value changes nothing.
type tuning struct {
	window int    // of HTTP/2, for streams and the connection
	socket *valve // that reads of the connection pass through
}

func (tune tuning) http2() *http.HTTP2Config {
	return &http.HTTP2Config{MaxReceiveBufferPerConnection: tune.window, MaxReceiveBufferPerStream: tune.window}
}

func (tune tuning) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return tune.socket.conn(conn), nil
}

// client speaks this protocol and no other.
func (p protocol) client(t *testing.T, config *tls.Config, tune tuning) *http.Client {
	transport := &http.Transport{
		Protocols: new(http.Protocols), TLSClientConfig: config, HTTP2: tune.http2(),
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) { return tune.dial(ctx, address) },
	}
	transport.Protocols.SetHTTP1(!p.http2)
	transport.Protocols.SetHTTP2(p == h2)
	transport.Protocols.SetUnencryptedHTTP2(p == h2c)
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}
}

// backend serves this protocol until the test ends, and HTTP/1.1 too, as most servers do.
func (p protocol) backend(t *testing.T, handler http.Handler, tune tuning) service {
	server := &http.Server{Handler: handler, Protocols: new(http.Protocols), HTTP2: tune.http2(), ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(p == h2)
	server.Protocols.SetUnencryptedHTTP2(p == h2c)
	at := newPort()
	l := tune.socket.listener(at.listen(t))
	if p.tls {
		l = tls.NewListener(l, backendCertificate.serverTLS(p.alpn(), http1.alpn()))
	}
	go func() { _ = server.Serve(l) }() // ends with Close
	t.Cleanup(func() { server.Close() })
	return p.service(at)
}
