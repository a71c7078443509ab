package proxy

import (
	"cmp"
	"time"

	"sluice.dev/sluice/dataplane/accesslog"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/metrics"
	"sluice.dev/sluice/dataplane/upstream"
)

// observed is what an exchange keeps only in order to record it.
type observed struct{ seen observations }

type observations struct {
	attempts int32
	grpc     metrics.GRPCStatus

	// Of the last attempt. The times are zero for what has not happened.
	endpoint                 *upstream.Endpoint
	connectedAt, respondedAt time.Duration

	// request is from before any filter, and is empty with the log off. Its strings
	// live in the request's head.
	request accesslog.Request
}

func (x *exchange) observeRequest() {
	if h := x.request; x.proxy.log != nil {
		x.seen.request = accesslog.Request{
			Method: h.Method, Host: h.Host, Path: h.Path, Query: h.Query, UserAgent: h.Value("user-agent"), ID: h.Value("x-request-id"),
		}
	}
}

func (x *exchange) observeAttempt() {
	x.seen.attempts++
	x.seen.endpoint, x.seen.connectedAt, x.seen.respondedAt, x.seen.grpc = x.endpoint, 0, 0, 0
}

func (x *exchange) observeConnection() { x.seen.connectedAt = x.proxy.loop.Now() }

func (x *exchange) observeResponse(h *message.Head) {
	if x.seen.respondedAt = x.proxy.loop.Now(); h.End { // gRPC's "trailers only"
		x.observeTrailers(h.Fields)
	}
}

// observeTrailers looks on any rule, as an HTTPRoute can carry gRPC too.
func (x *exchange) observeTrailers(trailers []message.Field) {
	for i := range trailers {
		if trailers[i].Is("grpc-status") {
			x.seen.grpc = metrics.ParseGRPCStatus(trailers[i].Value)
		}
	}
}

func (x *exchange) observeAnswer(h *message.Head) {
	x.seen.respondedAt, x.seen.grpc = 0, 0
	x.observeTrailers(h.Fields)
}

// observeClientFailure records the refusal that an HTTP/1.1 codec is about to ask for
// with this exchange, which knows the request and its route.
func (x *exchange) observeClientFailure(failure message.Failure) {
	if x.client.Scheme == "" || failure.Status == message.StatusClientGone {
		x.reason = cmp.Or(x.reason, "the client's connection or stream ended early")
		return
	}
	x.reason = cmp.Or(failure.Reason, x.reason)
	if x.status == 0 && !x.client.HTTP2 && !x.uncounted {
		x.status, x.proxy.awaitsRefusal = failure.Status, x.client
	}
}
