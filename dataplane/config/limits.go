package config

import "time"

// Limits bound what one peer can cost. Start from DefaultLimits.
type Limits struct {
	HeadBytes  int // of a request or response head, and of trailers
	HeadFields int
	// Connections from clients. Zero means what the descriptor limit allows,
	// less a reserve for backends.
	Connections int
	// Memory is what the whole process may use, in bytes. Zero means the limit of its
	// cgroup, or else the machine's memory.
	Memory int

	// Streams is how many requests an HTTP/2 client may have open on one connection.
	Streams int

	HandshakeTimeout time.Duration // for a client's TLS handshake
	UDPTimeout       time.Duration // of silence in a UDP flow
	HeadTimeout      time.Duration // for a client to send a head
	ConnectTimeout   time.Duration // to a backend
	SilenceTimeout   time.Duration // within an exchange, unless its rule has timeouts
	IdleTimeout      time.Duration // between requests on a client's connection
	TunnelTimeout    time.Duration // of silence in a tunnel
}

// DefaultLimits returns the limits that apply unless configured.
func DefaultLimits() Limits {
	return Limits{
		HeadBytes:        64 << 10,
		HeadFields:       1000,
		Streams:          128,
		HandshakeTimeout: 10 * time.Second,
		UDPTimeout:       time.Minute,
		HeadTimeout:      30 * time.Second,
		ConnectTimeout:   5 * time.Second,
		SilenceTimeout:   5 * time.Minute,
		IdleTimeout:      15 * time.Minute,
		TunnelTimeout:    time.Hour,
	}
}
