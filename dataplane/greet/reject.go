package greet

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// Why a connection was turned away, as metrics have it. docs/clients.md explains each.
const (
	connectionLimit     = "connection_limit"
	portConnectionLimit = "port_connection_limit"
	noRoute             = "no_route"

	proxyHeaderMissing    = "proxy_header_missing"
	proxyHeaderInvalid    = "proxy_header_invalid"
	proxyHeaderTimeout    = "proxy_header_timeout"
	proxyHeaderUnexpected = "proxy_header_unexpected"

	tlsNotTLS            = "tls_not_tls"
	tlsUnknownServerName = "tls_unknown_server_name"
	tlsNoCertificate     = "tls_no_certificate"
	tlsClientCertificate = "tls_client_certificate"
	tlsRejectedByClient  = "tls_rejected_by_client"
	tlsMismatch          = "tls_mismatch"
	tlsClientClosed      = "tls_client_closed"
	tlsTimeout           = "tls_timeout"
	tlsOther             = "tls_other"
)

var (
	portFull       = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the port's connection limit was exceeded"}
	noProxyHeader  = message.Failure{Status: http.StatusBadRequest, Reason: "a PROXY protocol header is required from this address"}
	badProxyHeader = message.Failure{Status: http.StatusBadRequest, Reason: "malformed or oversized PROXY protocol header"}
)

// RecordOverflow counts a connection that was too far past the engine's limit to be greeted.
func (g *Greeter) RecordOverflow(local netip.AddrPort) {
	if port := g.Routing.Load().Port(local); port != nil {
		g.Proxy.RecordRejection(g.gateOf(port).port, connectionLimit)
	}
}

func (c *greeting) record(reason string) { c.Proxy.RecordRejection(c.gate.port, reason) }

func (c *greeting) reject(reason string) {
	c.record(reason)
	c.conn.Close()
}

// turnAway is reject with an answer, on a port whose clients could read one.
func (c *greeting) turnAway(reason string, answer message.Failure) {
	if c.gate.port.Protocol != config.HTTP {
		c.reject(reason)
		return
	}
	c.record(reason)
	c.HTTP1.Serve(c.conn, c.client, c.gate.limits, c.Handler).Fail(answer)
}

// endedEarly does not count a peer that left without a word, as health checks do.
func (c *greeting) endedEarly(reason string) {
	if len(c.conn.Input()) > 0 {
		c.record(reason)
	}
	c.conn.Close()
}

// handshakeErrors go by crypto/tls's wording, as few of its errors have a type.
var handshakeErrors = []struct{ text, reason string }{
	{"failed to verify certificate", tlsClientCertificate},
	{"provide a certificate", tlsClientCertificate},
	{"client certificate", tlsClientCertificate},
	{"remote error", tlsRejectedByClient},
	{"bad record MAC", tlsRejectedByClient}, // OpenSSL sends its alert unencrypted under TLS 1.3
	{"unsupported versions", tlsMismatch},
	{"supported by both", tlsMismatch}, // cipher suites and key exchanges
	{"unsupported application protocols", tlsMismatch},
	{"signature algorithms", tlsMismatch},
	{"inappropriate protocol fallback", tlsMismatch},
	{"EOF", tlsClientClosed},
}

func whyHandshakeFailed(err error) string {
	if errors.Is(err, net.ErrClosed) {
		return tlsClientClosed
	}
	text := err.Error()
	for _, known := range handshakeErrors {
		if strings.Contains(text, known.text) {
			return known.reason
		}
	}
	return tlsOther
}
