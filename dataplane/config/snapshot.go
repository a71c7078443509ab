// Package config defines the snapshot that the engine serves. A snapshot is
// plain data that nobody changes once it is built, so successive snapshots
// share whatever a change did not touch.
package config

import (
	"crypto/tls"
	"crypto/x509"
	"net/netip"
	"strconv"
	"unique"

	"sluice.dev/sluice/matcher"
	"sluice.dev/sluice/matcher/cow"
)

// Snapshot is one complete configuration.
type Snapshot struct {
	// Ports has no two entries with the same Address.
	Ports []*Port
	// Services stands apart from the rules, so that an endpoint change
	// rebuilds no match table.
	Services Services
}

// Services finds a Service by its key.
type Services = cow.Map[ServiceKey, *Service]

// Address is where a Port listens. The zero IP stands for every address of the
// host, IPv4 and IPv6; a Port with its own IP wins over one without.
type Address struct {
	IP   netip.Addr
	Port uint16
	UDP  bool
}

// BoundAt returns the Address that a socket with this local address serves.
func BoundAt(local netip.AddrPort, udp bool) Address {
	a := Address{IP: local.Addr(), Port: local.Port(), UDP: udp}
	if a.IP.IsUnspecified() {
		return a.Everywhere()
	}
	return a
}

// Everywhere returns the same port on every address.
func (a Address) Everywhere() Address { return Address{Port: a.Port, UDP: a.UDP} }

// Covers reports whether a is other, or the same port on every address.
func (a Address) Covers(other Address) bool { return a == other || a == other.Everywhere() }

// String gives "127.0.0.1:80", or "*:80" for every address, with "/udp" if so.
func (a Address) String() string {
	text := "*:" + strconv.Itoa(int(a.Port))
	if a.IP.IsValid() {
		text = netip.AddrPortFrom(a.IP, a.Port).String()
	}
	if a.UDP {
		text += "/udp"
	}
	return text
}

// Protocol is what clients first speak to a Port.
type Protocol uint8

// HTTPS and TLS listeners can share a port, so both are TLS here.
const (
	HTTP Protocol = iota
	TLS
	TCP
	UDP
)

// Port holds the listeners of one Gateway that share an address.
type Port struct {
	Address Address
	// Number is the port that clients dial, where something in front of us maps it
	// to Address.Port. Zero means Address.Port.
	Number   uint16
	Gateway  string // namespace/name
	Protocol Protocol
	// Listeners is keyed by listener hostname. A request or a handshake belongs
	// to the most specific one alone. A TCP or UDP port has one, under "".
	Listeners *matcher.Hosts[*Listener]
	// BackendCertificate is shown to backends that ask for one. It may be nil.
	BackendCertificate *tls.Certificate
	// Policy may be nil.
	Policy *PortPolicy
	// Guarded says that some listener or rule here has a Guard that Restricts, or an
	// ExternalAuth filter, so that hosts with two readings need care.
	Guarded bool
}

// Listener is one Gateway listener with the rules of all its routes.
type Listener struct {
	Name string
	// Routes is set for HTTP and HTTPS, and nil for the other protocols.
	Routes *matcher.Router[*Rule]
	// Streams holds the rules of the other protocols: by SNI for TLS, and under ""
	// for TCP and UDP. Of such a rule, only the Policy and the backends' weights and Services count.
	Streams *matcher.Hosts[*Rule]
	// TLS is set to terminate TLS. On a TLS port, nil means passthrough.
	TLS *ServerTLS
	// Policy is the Gateway's and the listener's own. It may be nil.
	Policy *Policy
}

// ServerTLS is how a listener answers handshakes.
type ServerTLS struct {
	// Certificates have their Leaf set. With none, every handshake is refused.
	Certificates []tls.Certificate
	// ClientCAs, unless nil, must have signed a certificate that the client shows.
	ClientCAs *x509.CertPool
	// ClientOptional asks for that certificate, but serves clients without a valid one.
	ClientOptional bool
}

// ServiceKey names one port of one Service. It hashes as a single word.
type ServiceKey struct{ name unique.Handle[string] }

// NewServiceKey returns the key for a Service's port.
func NewServiceKey(namespace, name string, port uint16) ServiceKey {
	return ServiceKey{unique.Make(namespace + "/" + name + ":" + strconv.Itoa(int(port)))}
}

// UDP returns the key for the UDP port of the same number.
func (k ServiceKey) UDP() ServiceKey { return ServiceKey{unique.Make(k.String() + "/udp")} }

// String gives "namespace/name:port", or "" for the zero key.
func (k ServiceKey) String() string {
	if k == (ServiceKey{}) {
		return ""
	}
	return k.name.Value()
}

// Service holds the endpoints that this node should send to. The engine skips
// a Service whose pointer is the same as in the previous snapshot.
type Service struct {
	Endpoints []Endpoint
	// Version follows the port's appProtocol.
	Version Version
	// TLS is nil for cleartext. It applies to HTTP and to TLS that we terminate.
	// Connections are reused for as long as this pointer and the Port's
	// BackendCertificate stay the same.
	TLS *BackendTLS
}

// Version is the HTTP version that a Service wants.
type Version uint8

// AnyVersion is HTTP/1.1 in cleartext, and negotiated under TLS. Whatever the
// Service says, gRPC rules use HTTP/2 and WebSocket uses HTTP/1.1.
const (
	AnyVersion Version = iota
	HTTP1
	HTTP2
)

// BackendTLS is how a backend's certificate is checked.
type BackendTLS struct {
	// ServerName is sent as SNI. The certificate must be for it, unless DNSNames
	// or URIs has entries, in which case it must have one of those.
	ServerName string
	DNSNames   []string
	URIs       []string
	Roots      *x509.CertPool // nil for the system's
}

// Endpoint is one server of a Service.
type Endpoint struct {
	Address  netip.AddrPort
	Locality Locality
	// UID tells apart successive pods that have the same address. It may be empty.
	UID string
}

// Locality says whether an endpoint shares our node.
type Locality uint8

// Files rarely say where an endpoint runs, hence AnyNode.
const (
	AnyNode Locality = iota
	ThisNode
	OtherNode
)
