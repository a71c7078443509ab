package http1

import (
	"net/http"

	"sluice.dev/sluice/dataplane/message"
)

type fault = message.Fault

var (
	badStartLine   = message.NewFault(http.StatusBadRequest, "malformed start line")
	badTarget      = message.NewFault(http.StatusBadRequest, "malformed request target")
	badVersion     = message.NewFault(http.StatusHTTPVersionNotSupported, "unsupported HTTP version")
	badHost        = message.NewFault(http.StatusBadRequest, "missing, repeated or malformed Host")
	badFraming     = message.NewFault(http.StatusBadRequest, "ambiguous message framing")
	badCoding      = message.NewFault(http.StatusNotImplemented, "unsupported transfer coding")
	badChunk       = message.NewFault(http.StatusBadRequest, "malformed chunked body")
	badUpgrade     = message.NewFault(http.StatusBadRequest, "switch to a protocol that was not offered")
	tooManyOptions = message.NewFault(http.StatusRequestHeaderFieldsTooLarge, "Connection option limit exceeded")
	headTooSlow    = message.NewFault(http.StatusRequestTimeout, "head timeout exceeded")
)
