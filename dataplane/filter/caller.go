package filter

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/message"
)

// Caller is whom a request is from: the connection's peer or, if that is a trusted
// proxy, the client that it speaks for.
type Caller struct {
	Addr   netip.Addr
	IP     string // Addr as text, which may be in the request's storage
	Scheme string
	Port   uint16 // that the client dialled
}

const (
	realIP         = "X-Real-IP"
	forwardedFor   = "X-Forwarded-For"
	forwardedProto = "X-Forwarded-Proto"
	forwardedHost  = "X-Forwarded-Host"
	forwardedPort  = "X-Forwarded-Port"
)

// Identify replaces what a request claims about its client with what is known. It runs
// before matching, so that no rule can be fooled. dialled is the listener's port as its
// peers know it. proxies is nil unless the connection's client is one of them.
func Identify(request *message.Head, client *message.Client, dialled uint16, proxies *netipx.IPSet) Caller {
	if request.Host == "" { // HTTP/1.0 needs none, but our backends and redirects do
		var text [64]byte
		request.Host = request.Keep(netip.AddrPortFrom(client.Local.Addr(), dialled).AppendTo(text[:0]))
	}
	id := identity{
		Caller: Caller{Addr: client.Remote.Addr(), IP: client.IP, Scheme: client.Scheme, Port: dialled},
		chain:  client.IP, host: request.Host, relayed: client.Named,
	}
	if proxies != nil {
		id.believe(request, proxies)
	}
	if id.relayed {
		id.Port = portOf(request.Host, id.Scheme)
	}
	id.write(request)
	return id.Caller
}

// identity is what backends are told of a Caller.
type identity struct {
	Caller
	chain, host, port string // the X-Forwarded fields; port may be empty
	relayed           bool   // the client dialled a balancer, whose port need not be ours
}

func (id *identity) write(request *message.Head) {
	request.Fields = append(
		slices.DeleteFunc(request.Fields, func(f message.Field) bool { return f.Kind == message.Identity }),
		message.Field{Name: realIP, Value: id.IP, Kind: message.Identity},
		message.Field{Name: forwardedFor, Value: id.chain, Kind: message.Identity},
		message.Field{Name: forwardedProto, Value: id.Scheme, Kind: message.Identity},
		message.Field{Name: forwardedHost, Value: id.host, Kind: message.Identity},
	)
	if id.port != "" {
		request.Add(forwardedPort, id.port, message.Identity)
	}
}

// portOf goes by Host and not by X-Forwarded-Port, which caches leave out of their keys
// and many balancers pass on from the client.
func portOf(authority, scheme string) uint16 {
	if rest := authority[len(withoutPort(authority)):]; rest != "" {
		if port, ok := parsePort(rest[1:]); ok {
			return port
		}
	}
	return defaultPort(scheme)
}
