package message

import "net/http"

// Fault is something wrong with a message that we received. What it leads to
// depends on who sent it.
type Fault struct {
	FromClient, FromBackend Failure
}

// NewFault returns a Fault that a client is told of with the given status.
func NewFault(status int, reason string) *Fault {
	return &Fault{
		FromClient:  Failure{Status: status, Reason: reason, Cause: ByDownstream},
		FromBackend: Failure{Status: http.StatusBadGateway, Reason: "bad response from the backend: " + reason, Cause: ByUpstream},
	}
}

// The faults that every version of HTTP has.
var (
	BadLength     = NewFault(http.StatusBadRequest, "malformed or conflicting Content-Length")
	BadField      = NewFault(http.StatusBadRequest, "malformed header field")
	NoConnect     = NewFault(http.StatusNotImplemented, "CONNECT is not supported")
	CutShort      = NewFault(http.StatusBadRequest, "connection closed before the end of the message")
	HeadTooLarge  = NewFault(http.StatusRequestHeaderFieldsTooLarge, "head size limit exceeded")
	TooManyFields = NewFault(http.StatusRequestHeaderFieldsTooLarge, "header field count limit exceeded")
)
