// Package config defines the snapshot that the engine serves. A snapshot is
// plain data that nobody changes once it is built, so successive snapshots
// share whatever a change did not touch.
package config

import (
	"net/netip"
	"strconv"
	"unique"

	"sluice.dev/sluice/matcher"
)

// Snapshot is one complete configuration.
type Snapshot struct {
	// Ports has no two entries with the same Address.
	Ports []*Port
	// Services stands apart from the rules, so that an endpoint change
	// rebuilds no match table.
	Services map[ServiceKey]*Service
}

// Address is where a Port listens. The zero IP stands for every address of the
// host, IPv4 and IPv6; a Port with its own IP wins over one without.
type Address struct {
	IP   netip.Addr
	Port uint16
}

// String gives "127.0.0.1:80", or "*:80" for every address.
func (a Address) String() string {
	if !a.IP.IsValid() {
		return "*:" + strconv.Itoa(int(a.Port))
	}
	return netip.AddrPortFrom(a.IP, a.Port).String()
}

// Port holds the listeners of one Gateway that share an address.
type Port struct {
	Address Address
	Gateway string // namespace/name
	// Listeners is keyed by listener hostname. A request belongs to the most
	// specific one alone.
	Listeners *matcher.Hosts[*Listener]
}

// Listener is one Gateway listener with the rules of all its routes.
type Listener struct {
	Name   string
	Routes *matcher.Router[*Rule]
}

// ServiceKey names one port of one Service. It hashes as a single word.
type ServiceKey struct{ name unique.Handle[string] }

// NewServiceKey returns the key for a Service's port.
func NewServiceKey(namespace, name string, port uint16) ServiceKey {
	return ServiceKey{unique.Make(namespace + "/" + name + ":" + strconv.Itoa(int(port)))}
}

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
