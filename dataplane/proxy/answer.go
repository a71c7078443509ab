package proxy

import (
	"net/http"
	"strings"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// The answers that the exchange makes itself.
var (
	noRule          = message.Failure{Status: http.StatusNotFound, Reason: "no route matches the request"}
	misdirected     = message.Failure{Status: http.StatusMisdirectedRequest, Reason: "this connection was made for another host"}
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
		if h.End = true; h.Status != http.StatusNoContent {
			h.Length = 0
		}
		downstream.WriteHead(h)
		return
	}
	a.body = append(append(a.body[:0], reason...), '\n')
	h.Remove("Content-Type") // a filter's, meant for the backend's body
	h.Add("Content-Type", "text/plain; charset=utf-8", message.EndToEnd)
	sendWhole(downstream, h, a.body)
}

func sendWhole(downstream message.Stream, h *message.Head, body []byte) {
	h.Length = int64(len(body))
	downstream.WriteHead(h)
	downstream.WriteBody(body)
	downstream.WriteEnd(nil)
}

func isGRPC(request *message.Head) bool {
	return strings.HasPrefix(request.Value("content-type"), "application/grpc")
}

// sendGRPC writes a failure as gRPC has it: a 200 whose head holds the status.
func (*answerer) sendGRPC(downstream message.Stream, h *message.Head, reason string) {
	code := grpcStatus(h.Status)
	h.Status, h.End = http.StatusOK, true
	h.Remove("Content-Type")
	h.Add("Content-Type", "application/grpc", message.EndToEnd)
	h.Add("Grpc-Status", code, message.EndToEnd)
	h.Add("Grpc-Message", reason, message.EndToEnd)
	downstream.WriteHead(h)
}

func grpcStatus(status int) string {
	const (
		deadlineExceeded, permissionDenied, resourceExhausted = "4", "7", "8"
		unimplemented, internal, unavailable, unauthenticated = "12", "13", "14", "16"
	)
	switch status {
	case http.StatusBadRequest:
		return internal
	case http.StatusUnauthorized:
		return unauthenticated
	case http.StatusForbidden:
		return permissionDenied
	case http.StatusNotFound:
		return unimplemented
	case http.StatusRequestEntityTooLarge, http.StatusTooManyRequests:
		return resourceExhausted
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return deadlineExceeded
	}
	return unavailable
}
