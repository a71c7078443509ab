package http1

import (
	"net/http"

	"sluice.dev/sluice/dataplane/message"
)

// fault is something wrong with a message that we received.
type fault struct {
	downstream, upstream message.Failure
}

func newFault(status int, reason string) *fault {
	return &fault{
		downstream: message.Failure{Status: status, Reason: reason, Cause: message.ByDownstream},
		upstream:   message.Failure{Status: http.StatusBadGateway, Reason: "bad response from the backend: " + reason, Cause: message.ByUpstream},
	}
}

var (
	badStartLine   = newFault(http.StatusBadRequest, "malformed start line")
	badTarget      = newFault(http.StatusBadRequest, "malformed request target")
	badVersion     = newFault(http.StatusHTTPVersionNotSupported, "unsupported HTTP version")
	badField       = newFault(http.StatusBadRequest, "malformed header field")
	badHost        = newFault(http.StatusBadRequest, "missing, repeated or malformed Host")
	badLength      = newFault(http.StatusBadRequest, "malformed or conflicting Content-Length")
	badFraming     = newFault(http.StatusBadRequest, "ambiguous message framing")
	badCoding      = newFault(http.StatusNotImplemented, "unsupported transfer coding")
	badChunk       = newFault(http.StatusBadRequest, "malformed chunked body")
	badUpgrade     = newFault(http.StatusBadRequest, "switch to a protocol that was not offered")
	noConnect      = newFault(http.StatusNotImplemented, "CONNECT is not supported")
	cutShort       = newFault(http.StatusBadRequest, "connection closed before the end of the message")
	headTooLarge   = newFault(http.StatusRequestHeaderFieldsTooLarge, "head size limit exceeded")
	tooManyFields  = newFault(http.StatusRequestHeaderFieldsTooLarge, "header field count limit exceeded")
	tooManyOptions = newFault(http.StatusRequestHeaderFieldsTooLarge, "Connection option limit exceeded")
	headTooSlow    = newFault(http.StatusRequestTimeout, "head timeout exceeded")
)
