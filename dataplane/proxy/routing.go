package proxy

import (
	"crypto/x509"
	"net/netip"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

// Routing is a snapshot made ready to serve. It is immutable.
type Routing struct {
	tcp, udp portTable
	services upstream.Services
}

// portTable holds ports by number, any without an IP last.
type portTable map[uint32][]*config.Port

// NewRouting joins a snapshot's ports to its Services' endpoints.
func NewRouting(ports []*config.Port, services upstream.Services) *Routing {
	r := &Routing{tcp: portTable{}, udp: portTable{}, services: services}
	for _, specific := range []bool{true, false} {
		for _, port := range ports {
			table, number := r.tcp, uint32(port.Address.Port)
			if port.Address.UDP {
				table = r.udp
			}
			if port.Address.IP.IsValid() == specific {
				table[number] = append(table[number], port)
			}
		}
	}
	return r
}

func (t portTable) lookup(local netip.AddrPort) *config.Port {
	for _, port := range t[uint32(local.Port())] {
		if ip := port.Address.IP; ip == local.Addr() || !ip.IsValid() {
			return port
		}
	}
	return nil
}

// Port returns what serves a connection's local address, or nil.
func (r *Routing) Port(local netip.AddrPort) *config.Port { return r.tcp.lookup(local) }

// StreamRule returns a listener's rule for a connection that is not HTTP, or nil.
func StreamRule(listener *config.Listener, serverName string) *config.Rule {
	if listener == nil {
		return nil
	}
	if rule, ok := listener.Streams.Lookup(serverName); ok && !rule.Invalid {
		return rule
	}
	return nil
}

func (r *Routing) datagramBackends(local netip.AddrPort) []config.Backend {
	if port := r.udp.lookup(local); port != nil {
		listener, _ := port.Listeners.Lookup("")
		if rule := StreamRule(listener, ""); rule != nil {
			return rule.Backends
		}
	}
	return nil
}

// Welcomes reports whether an HTTP client's connection would still be accepted as
// it was. A renewed certificate does not change that, but other CAs for clients do.
func (r *Routing) Welcomes(client *message.Client) bool {
	port := r.Port(client.Local)
	if port == nil || client.Scheme != "https" {
		return port != nil && port.Protocol == config.HTTP
	}
	listener, ok := port.Listeners.Lookup(client.ServerName)
	return ok && port.Protocol == config.TLS && listener.TLS != nil && Satisfies(client, listener.TLS)
}

// Satisfies reports whether a client has shown any certificate that server requires.
func Satisfies(client *message.Client, server *config.ServerTLS) bool {
	required := RequiredCAs(server)
	return required == nil || required == client.VerifiedBy || required.Equal(client.VerifiedBy)
}

// RequiredCAs returns those that a client's certificate must satisfy, or nil.
func RequiredCAs(server *config.ServerTLS) *x509.CertPool {
	if server.ClientOptional {
		return nil
	}
	return server.ClientCAs
}
