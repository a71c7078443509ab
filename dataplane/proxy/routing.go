package proxy

import (
	"cmp"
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

// portTable holds ports by number.
type portTable map[uint32]*sameNumber

// sameNumber keeps its first specific address out of the map, as most have only one.
type sameNumber struct {
	everywhere, first *config.Port
	others            map[netip.Addr]*config.Port
}

// NewRouting joins a snapshot's ports to its Services' endpoints.
func NewRouting(ports []*config.Port, services upstream.Services) *Routing {
	r := &Routing{tcp: portTable{}, udp: portTable{}, services: services}
	for _, port := range ports {
		if port.Address.UDP {
			r.udp.add(port)
		} else {
			r.tcp.add(port)
		}
	}
	return r
}

func (t portTable) add(port *config.Port) {
	number := uint32(port.Address.Port)
	if t[number] == nil {
		t[number] = &sameNumber{}
	}
	switch same, ip := t[number], port.Address.IP; {
	case !ip.IsValid():
		same.everywhere = port
	case same.first == nil:
		same.first = port
	case same.others == nil:
		same.others = map[netip.Addr]*config.Port{ip: port}
	default:
		same.others[ip] = port
	}
}

func (t portTable) lookup(local netip.AddrPort) *config.Port {
	same := t[uint32(local.Port())]
	switch {
	case same == nil:
		return nil
	case same.first == nil:
		return same.everywhere
	case same.first.Address.IP == local.Addr():
		return same.first
	}
	return cmp.Or(same.others[local.Addr()], same.everywhere)
}

// Port returns what serves a connection's local address, or nil.
func (r *Routing) Port(local netip.AddrPort) *config.Port { return r.tcp.lookup(local) }

// DatagramPort returns what serves a UDP flow's local address, or nil.
func (p *Proxy) DatagramPort(local netip.AddrPort) *config.Port {
	return p.routing.Load().udp.lookup(local)
}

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

// Welcomes reports whether an HTTP client's connection would still be accepted as
// it was. A renewed certificate does not change that, but other CAs for clients do,
// and so does a change in whether the peer must send a PROXY header.
func (r *Routing) Welcomes(client *message.Client) bool {
	port := r.Port(client.Local)
	if port == nil || !Announced(client, port) {
		return false
	}
	if client.Scheme != "https" {
		return port.Protocol == config.HTTP
	}
	listener, ok := port.Listeners.Lookup(client.ServerName)
	return ok && port.Protocol == config.TLS && listener.TLS != nil && Satisfies(client, listener.TLS)
}

// ExpectsProxyHeader reports whether a peer's connections must begin with a PROXY header.
func ExpectsProxyHeader(port *config.Port, peer netip.Addr) bool {
	return port.Policy != nil && port.Policy.ProxyProtocol && trusts(port.Policy, peer)
}

// Announced reports whether a connection began with a PROXY header just if the port expects one.
func Announced(client *message.Client, port *config.Port) bool {
	return client.Via.IsValid() == ExpectsProxyHeader(port, cmp.Or(client.Via, client.Remote.Addr()))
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
