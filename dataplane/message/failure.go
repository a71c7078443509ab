package message

import "net/http"

// Failure says why a request cannot go on. The client's answer, the decision to
// retry and the endpoint's health all follow from it.
type Failure struct {
	// Status and Reason are the answer to give if no response has begun. Reason
	// is public, so it never has an address or anything that a peer sent.
	Status int
	Reason string
	Cause  Cause
	// Cancelled says that a backend reset the stream on purpose, and is not failing.
	Cancelled bool
	// Suspect says that the request may have made a backend close a shared connection.
	Suspect bool
}

// Failed tells a Failure from the zero value.
func (f Failure) Failed() bool { return f.Status != 0 }

// Cause says which side failed and how far the request had got.
type Cause uint8

// The causes of a Failure.
const (
	ByGateway      Cause = iota
	ByDownstream         // the client erred or left
	ByUpstream           // the backend may have acted on the request
	Unreachable          // no connection was made, so another endpoint may be tried
	StaleUnsent          // a pooled connection closed before any of the request was written
	StaleMaybeSent       // a pooled connection closed without a byte of response
)

// StatusClientGone is recorded for a request whose client left before the
// response. It is never sent.
const StatusClientGone = 499

// The ways in which a connection to a backend fails to be made.
var (
	ConnectFailed   = Failure{Status: http.StatusBadGateway, Reason: "cannot connect to the backend", Cause: Unreachable}
	HandshakeFailed = Failure{Status: http.StatusBadGateway, Reason: "the handshake with the backend failed", Cause: Unreachable}
	ConnectTimedOut = Failure{Status: http.StatusGatewayTimeout, Reason: "backend connect timeout exceeded", Cause: Unreachable}
)

// ClientGone is the Failure for a client that has left.
var ClientGone = Failure{Status: StatusClientGone, Cause: ByDownstream}

// The Failures that come of the gateway's own state.
var (
	OutOfMemory = Failure{Status: http.StatusServiceUnavailable, Reason: "memory limit exceeded"}
	Panicked    = Failure{Status: http.StatusInternalServerError, Reason: "internal error in the gateway"}
)

// NoResponse is the Failure for a backend that closed before it answered.
func NoResponse(cause Cause) Failure {
	return Failure{Status: http.StatusBadGateway, Reason: "the backend closed the connection without a response", Cause: cause}
}
