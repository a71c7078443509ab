package greet

import (
	"crypto/tls"
	"errors"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/proxy"
)

// NewTickets returns the holder of the keys for session tickets, which crypto/tls
// rotates. They outlive snapshots, so that a change costs no client its session.
func NewTickets() *tls.Config { return new(tls.Config) }

func (c *greeting) readHello() {
	for {
		name, err := c.hello.serverName(c.conn.Input())
		switch {
		case err == nil:
			c.scratch.Reset()
			c.client.ServerName, c.hello = strings.Clone(c.scratch.Host(name)), helloReader{}
			c.answerHello()
		case isProxyHeader(c.conn.Input()):
			c.reject(proxyHeaderUnexpected)
		case !errors.Is(err, errIncomplete):
			c.reject(tlsNotTLS)
		case c.conn.Read():
			continue
		case c.conn.ReadErr() != nil:
			c.endedEarly(tlsClientClosed)
		}
		return
	}
}

// listener returns the one that the client's SNI names today, or nil.
func (c *greeting) listener(routing *proxy.Routing) *config.Listener {
	port := routing.Port(c.client.Local)
	if port == nil || port.Protocol != config.TLS {
		return nil
	}
	listener, _ := port.Listeners.Lookup(c.client.ServerName)
	return listener
}

func (c *greeting) answerHello() {
	routing := c.Routing.Load()
	switch listener := c.listener(routing); {
	case listener == nil:
		c.reject(tlsUnknownServerName)
	case listener.TLS == nil:
		c.tunnel(routing, listener)
	case len(listener.TLS.Certificates) == 0:
		c.reject(tlsNoCertificate)
	case listener.Routes == nil && proxy.StreamRule(listener, c.client.ServerName) == nil:
		c.reject(noRoute)
	default:
		c.stage, c.client.VerifiedBy = inHandshake, proxy.RequiredCAs(listener.TLS)
		c.conn.StartTLS(tls.Server, c.serverConfig(listener))
	}
}

var httpProtocols = []string{"h2", "http/1.1"}

// serverConfig is for one handshake. crypto/tls checks a resumed session's client
// certificate against it again, so a ticket from one listener opens no other.
func (c *greeting) serverConfig(listener *config.Listener) *tls.Config {
	server := &tls.Config{
		Certificates:                listener.TLS.Certificates,
		ClientCAs:                   listener.TLS.ClientCAs,
		DynamicRecordSizingDisabled: true,
		WrapSession:                 c.Tickets.EncryptTicket,
		UnwrapSession:               c.Tickets.DecryptTicket,
	}
	if listener.TLS.ClientOptional {
		server.ClientAuth = tls.RequestClientCert
	} else if server.ClientCAs != nil {
		server.ClientAuth = tls.RequireAndVerifyClientCert
	}
	if listener.Routes != nil {
		server.NextProtos = httpProtocols
	}
	return server
}

func (c *greeting) endHandshake() {
	routing := c.Routing.Load()
	switch listener := c.listener(routing); {
	case c.conn.Handshaking(): // so it is broken
		c.reject(tlsClientClosed)
	case !c.conn.TLS().ConnectionState().HandshakeComplete:
		c.record(whyHandshakeFailed(c.conn.ReadErr()))
		c.conn.Finish(true)
	case c.conn.Broken():
		c.conn.Close()
	case listener == nil || listener.TLS == nil || !proxy.Satisfies(&c.client, listener.TLS) ||
		!proxy.Announced(&c.client, routing.Port(c.client.Local)):
		c.conn.Close() // the listener changed meanwhile
	case listener.Routes == nil:
		c.tunnel(routing, listener)
	default:
		c.awaitPreface("https")
		c.readPreface()
	}
}
