package message

import (
	"crypto/x509"
	"net/netip"

	"sluice.dev/sluice/dataplane/loop"
)

// Stream is one end of a link that carries a request one way and its response
// the other. An HTTP/1.1 connection, an HTTP/2 stream and each face of the
// proxy's exchange are all Streams, and each calls the one that it is linked to:
//
//	downstream codec <──> exchange <──> upstream codec
//
// A message is a head, then body pieces and an end unless the head has End set.
// Interim responses may come first. A response with Upgrade set reopens the
// request's direction; both bodies are then a tunnel, and an end is a half-close.
//
// The link is over once both messages have ended, or either side has called
// Reset. Neither side may call the other after that, as it may be serving
// someone else.
//
// Everything runs on one event loop and nothing blocks. A codec never calls back
// from within these methods, but the exchange may from WriteHead, when it
// answers by itself.
type Stream interface {
	// WriteHead starts a message, and may edit the head. A request's head stays
	// valid until the link is over; a response's only during the call.
	WriteHead(*Head)
	// WriteBody takes all of p, without keeping it.
	WriteBody(p []byte)
	// WriteEnd ends a message. The trailers are valid during the call.
	WriteEnd(trailers []Field)

	// Full asks the caller to hold back the body. Resume follows a true answer.
	Full() bool
	// Resume says that the caller is no longer Full.
	Resume()

	// Reset abandons the link. After a complete response it only means that
	// the rest of the request is not wanted.
	Reset(Failure)
}

// Splicer is a Stream whose body can pass from socket to socket in the kernel.
type Splicer interface {
	// TakesPipes says whether WritePipe may be called just now, if not Full.
	TakesPipes() bool
	// WritePipe is WriteBody for bytes in a pipe, which it takes over.
	WritePipe(*loop.Pipe)
}

// Handler serves the requests that a downstream codec reads.
type Handler interface {
	// Open links a new exchange to downstream and returns the exchange's end.
	Open(downstream Stream, client *Client) Stream
	// Refuse writes the whole response to a request that cannot be served.
	Refuse(downstream Stream, client *Client, failure Failure)
	// Disconnected is called once for each connection, when it has closed.
	Disconnected()
}

// Client describes a downstream connection.
type Client struct {
	Local  netip.AddrPort
	Remote netip.AddrPort // the peer, or the client that its PROXY header names
	IP     string         // Remote's address, as text for forwarded fields
	Scheme string         // empty for a connection that is not HTTP
	HTTP2  bool

	Named bool       // Remote is from a PROXY header
	Via   netip.Addr // the peer, if it sent a PROXY header, even one that names nobody

	ServerName string         // from SNI, in the form that hosts are matched in
	VerifiedBy *x509.CertPool // the CAs that the client's certificate had to satisfy, if any
}
