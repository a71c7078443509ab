package upstream

import (
	"net/netip"
	"sync/atomic"
)

// Use is what an endpoint is wanted for. Each is balanced by itself: counted together,
// idle tunnels would send every request to the endpoint that has fewest of them.
type Use uint8

// The uses.
const (
	Request Use = iota
	Tunnel      // a WebSocket, or a TCP or TLS connection
	Flow        // of UDP, which is never a trial: a healthy endpoint need not reply
	uses
)

// Endpoint is one backend server, shared by every Service that has it.
type Endpoint struct {
	key       endpointKey
	digest    string
	elsewhere bool      // known to be on another node
	pools     [][]*pool // by loop, each touched only by its own
	services  int       // the Catalog's count of references
	retired   atomic.Bool

	inFlight [uses]atomic.Int32
	health

	http1, http2 proofState
}

// Address is where the endpoint listens.
func (e *Endpoint) Address() netip.AddrPort { return e.key.address }

// Digest names the endpoint, alike on every node, without giving its address.
func (e *Endpoint) Digest() string { return e.digest }
