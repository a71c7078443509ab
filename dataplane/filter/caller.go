package filter

import "net/netip"

// Caller is whom a request is from: the connection's peer or, if that is a trusted
// proxy, the client that it speaks for.
type Caller struct {
	Addr   netip.Addr
	IP     string // Addr as text
	Scheme string
}
