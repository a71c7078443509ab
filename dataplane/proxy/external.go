package proxy

import (
	"net/http"
	"net/netip"
	"slices"

	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/message"
)

const deniedByServer = "the authentication server refused the request"

var (
	invalidAuthServer = message.Failure{Status: http.StatusInternalServerError, Reason: "the route's authentication server is invalid"}
	noAuthEndpoint    = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the authentication server has no ready endpoint"}
	authUnreachable   = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the authentication server did not answer"}
	authTimedOut      = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the authentication server's timeout was exceeded"}
	authFailed        = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the authentication server failed"}
	tooLargeToShow    = message.Failure{Status: http.StatusRequestEntityTooLarge, Reason: "the body is too large for the authentication server"}
)

// askServer refuses a body that it cannot show whole, as the server would be approving
// bytes that it has not seen.
func (x *exchange) askServer(auth *config.ExternalAuth) {
	room := min(auth.BodyBytes, maxReplay-link.MaxPiece)
	switch service := x.services.Get(auth.Service); {
	case service == nil:
		x.fail(invalidAuthServer)
	case room > 0 && max(x.request.Length, x.requestBytes) > int64(room):
		x.fail(tooLargeToShow)
	case x.proxy.rehearsing:
		x.checkNext()
	case service.Size() == 0:
		x.fail(noAuthEndpoint)
	case room > 0 && !x.requestEnded:
		x.collectBody(room, func() { x.callServer(auth) })
	default:
		x.callServer(auth)
	}
}

func (x *exchange) collectBody(room int, collected func()) {
	p := x.pause()
	p.room, p.collected = room, collected
	p.expireAfter(x.silenceTimeout(), &clientSilent)
	if x.awaitsContinue() { // no backend can answer before the body has come
		x.request.Remove("Expect")
		x.downstream.WriteHead(x.proxy.answers.head(http.StatusContinue))
	}
	x.downstream.Resume()
}

func (x *exchange) question(auth *config.ExternalAuth) access.Question {
	q := access.Question{
		Auth: auth, Request: x.request, Scheme: x.caller.Scheme, HTTP2: x.client.HTTP2,
		Client: x.client.Remote, Local: x.client.Local,
	}
	if q.Client.Addr() != x.caller.Addr {
		q.Client = netip.AddrPortFrom(x.caller.Addr, 0)
	}
	if auth.BodyBytes > 0 {
		for i := range x.replay.body.Pieces() {
			q.Body = append(q.Body, x.replay.body.Piece(i)...)
		}
	}
	return q
}

func (x *exchange) obey(verdict *access.Verdict) {
	switch {
	case verdict == nil:
		x.fail(authFailed)
	case verdict.Allowed:
		verdict.Apply(x.request)
		x.replay.trailers = x.withoutClaims(x.replay.trailers)
		x.granted = append(x.granted, verdict.ToClient...)
		x.spentCredentials = x.spentCredentials && !verdict.Sets("authorization")
		x.checkNext()
	default:
		x.relayDenial(verdict)
	}
}

func (x *exchange) relayDenial(verdict *access.Verdict) {
	h := x.proxy.answers.head(verdict.Status)
	h.Fields = append(h.Fields, verdict.ToClient...)
	if len(verdict.Body) > 0 && !isGRPC(x.request) {
		x.answerWith(h, deniedByServer, verdict.Body)
		return
	}
	h.Fields = slices.DeleteFunc(h.Fields, func(f message.Field) bool { return access.Names([]string{"Content-*", "Grpc-*"}, f.Name) })
	if isGRPC(x.request) {
		h.Status = denialForGRPC(h.Status)
	}
	x.answer(h, deniedByServer)
}

// denialForGRPC keeps a refusal from reading as a missing method or a passing fault.
func denialForGRPC(status int) int {
	switch {
	case status < http.StatusBadRequest: // to a sign-in page
		return http.StatusUnauthorized
	case status == http.StatusUnauthorized, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return status
	}
	return http.StatusForbidden
}
