package proxy

import (
	"net/netip"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/upstream"
)

// Routing is a snapshot made ready to serve. It is immutable.
type Routing struct {
	ports    map[uint32][]*config.Port // by number, any without an IP last
	services upstream.Services
}

// NewRouting joins a snapshot's ports to its Services' endpoints.
func NewRouting(ports []*config.Port, services upstream.Services) *Routing {
	r := &Routing{ports: map[uint32][]*config.Port{}, services: services}
	for _, specific := range []bool{true, false} {
		for _, port := range ports {
			if number := uint32(port.Address.Port); port.Address.IP.IsValid() == specific {
				r.ports[number] = append(r.ports[number], port)
			}
		}
	}
	return r
}

// Port returns what serves a connection's local address, or nil.
func (r *Routing) Port(local netip.AddrPort) *config.Port {
	for _, port := range r.ports[uint32(local.Port())] {
		if ip := port.Address.IP; ip == local.Addr() || !ip.IsValid() {
			return port
		}
	}
	return nil
}
