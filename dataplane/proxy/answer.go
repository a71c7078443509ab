package proxy

import (
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// The answers that the exchange makes itself.
var (
	noRule          = message.Failure{Status: http.StatusNotFound, Reason: "no route matches the request"}
	invalidRule     = message.Failure{Status: http.StatusInternalServerError, Reason: "the route's rule is invalid"}
	noBackend       = message.Failure{Status: http.StatusInternalServerError, Reason: "the route has no backend with any weight"}
	invalidBackend  = message.Failure{Status: http.StatusInternalServerError, Reason: "the route's backend is invalid"}
	noEndpoint      = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the backend has no ready endpoint"}
	requestTimedOut = message.Failure{Status: http.StatusGatewayTimeout, Reason: "the route's request timeout was exceeded"}
	backendTimedOut = message.Failure{Status: http.StatusGatewayTimeout, Reason: "the route's backendRequest timeout was exceeded"}
	backendSilent   = message.Failure{Status: http.StatusGatewayTimeout, Reason: "silence timeout exceeded by the backend"}
	clientSilent    = message.Failure{Status: http.StatusRequestTimeout, Reason: "silence timeout exceeded by the client"}
)

// answerer builds the gateway's own responses, one at a time.
type answerer struct {
	response message.Head
	body     []byte
	date     string
	second   int64
}

// head starts a response, which the caller may add to.
func (a *answerer) head(status int) *message.Head {
	if now := time.Now(); now.Unix() != a.second {
		a.second, a.date = now.Unix(), now.UTC().Format(http.TimeFormat)
	}
	h := &a.response
	h.Reset()
	h.Status = status
	h.Add("Date", a.date, message.EndToEnd)
	return h
}

// send writes the response, with reason as its body unless that is empty.
func (a *answerer) send(downstream message.Stream, h *message.Head, reason string) {
	if reason == "" {
		h.Length, h.End = 0, true
		downstream.WriteHead(h)
		return
	}
	a.body = append(append(a.body[:0], reason...), '\n')
	h.Length = int64(len(a.body))
	h.Remove("Content-Type") // a filter's, meant for the backend's body
	h.Add("Content-Type", "text/plain; charset=utf-8", message.EndToEnd)
	downstream.WriteHead(h)
	downstream.WriteBody(a.body)
	downstream.WriteEnd(nil)
}
