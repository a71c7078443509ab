package proxy

import (
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

const (
	// A client that leaves sooner than this says nothing about the backend.
	leastAbandonment = 100 * time.Millisecond
	// An attempt's first checkup comes after this fraction of the connect limit.
	checkupsPerConnectTimeout = 5
)

var hostSilent = message.Failure{Status: http.StatusGatewayTimeout, Reason: "the backend's host has stopped answering", Cause: message.StaleMaybeSent}

// carried is an upstream that can show its connection.
type carried interface{ Carrier() *loop.Conn }

// judgeResponse tells the endpoint's health of a final response.
func (x *exchange) judgeResponse(h *message.Head) {
	x.checkupAt = 0
	if isServerError(h) || h.End && x.rule.GRPC && isGRPCServerError(h) {
		x.suspectEndpoint(upstream.ServerError)
	} else {
		x.endpoint.Succeeded(x.attemptBegan)
	}
}

// isServerError leaves out the codes that blame the request, such as 501.
func isServerError(h *message.Head) bool {
	return h.Status == http.StatusInternalServerError || h.Status >= http.StatusBadGateway && h.Status <= http.StatusGatewayTimeout
}

func isGRPCServerError(h *message.Head) bool {
	const internal, unavailable = "13", "14"
	code := h.Value("grpc-status")
	return code == internal || code == unavailable
}

// judgeAbandonment finds a hung backend whose clients give up before any limit of ours.
func (x *exchange) judgeAbandonment() {
	if x.endpoint != nil && x.requestEnded && x.proxy.loop.Now()-x.lastActive >= leastAbandonment {
		x.suspectEndpoint(upstream.Abandoned)
	}
}

func (x *exchange) suspectEndpoint(symptom upstream.Symptom) (avoided bool) {
	return x.service.Suspect(x.endpoint, symptom, x.attemptBegan, x.proxy.loop.Now())
}

func (x *exchange) checkupInterval() time.Duration {
	return x.connectTimeout() / checkupsPerConnectTimeout
}

// checkUp looks at the connection of an attempt that has no response yet, each time that
// its age has doubled. TCP alone takes a quarter of an hour to give up on a dead host.
func (x *exchange) checkUp() {
	now := x.proxy.loop.Now()
	age := now - x.attemptBegan
	x.checkupAt = now + age
	x.setTimer()
	stream, ok := x.upstream.(carried)
	if !ok {
		return
	}
	conn := stream.Carrier()
	if conn.Connecting() {
		x.leaveStalledDial()
	} else {
		x.judgeSilence(conn, min(conn.Unanswered(), age))
	}
}

// judgeSilence takes two checkups to find a host dead. To one, a single lost packet on a
// connection that had been quiet looks the same.
func (x *exchange) judgeSilence(conn *loop.Conn, silence time.Duration) {
	again := x.unanswered
	if x.unanswered = silence > 0; again && silence >= maxConnectTimeouts*x.connectTimeout() {
		x.leaveDeadHost(conn)
	} else if silence >= x.checkupInterval()/2 {
		x.suspectEndpoint(upstream.Stalled)
	}
}

// leaveDeadHost gives up the connection too, which other requests may share.
func (x *exchange) leaveDeadHost(conn *loop.Conn) {
	now := x.proxy.loop.Now()
	x.endpoint.Unreachable(now, now)
	x.upstream.Reset(hostSilent)
	conn.Abort()
	(*responseSide)(x).Reset(hostSilent)
}

// leaveStalledDial tries another endpoint, if the Service can spare this one.
func (x *exchange) leaveStalledDial() {
	if x.failed.unreachable+1 < min(x.service.Size(), maxUnreachable) && !x.replay.lost && x.suspectEndpoint(upstream.Stalled) {
		x.upstream.Reset(message.Failure{})
		x.failed.unreachable++
		x.tried = append(x.tried, x.endpoint)
		x.endAttempt()
		x.attempt()
	}
}
