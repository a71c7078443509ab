package proxy

import (
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

const (
	// maxUnreachable and maxConnectTimeouts bound the search for a reachable endpoint.
	maxUnreachable     = 32
	maxConnectTimeouts = 3
	// maxUnsent bounds the attempts that a backend turns away unread.
	maxUnsent = 8
)

// attempts counts the failed ones of an exchange, by kind.
type attempts struct{ unreachable, unsent, maybeSent, retries int }

// attempt sends the request to one endpoint. After a stale connection it takes a new
// one, as the rest of the pool may be stale too.
func (x *exchange) attempt() {
	p, now := x.proxy, x.proxy.loop.Now()
	x.attemptBegan, x.lastActive, x.checkupAt = now, now, now+x.checkupInterval()
	if x.request.Upgrade || x.client.Scheme == "" {
		x.use = upstream.Tunnel
	}
	first := x.failed == attempts{}
	if first {
		x.firstAttemptBegan = now // authentication may have taken long
	}
	if x.pinned != nil && len(x.tried) == 0 {
		x.endpoint = x.service.AcquireOnly(x.use, x.pinned)
	} else {
		x.endpoint = x.service.Acquire(x.use, now, x.tried)
	}
	x.observeAttempt()
	x.setTimer()
	if x.endpoint.IsTrial(now) {
		p.dialer.Evict([]*upstream.Endpoint{x.endpoint})
	}
	stream, failure := p.dialer.Open(x.endpoint, x.need(x.failed.unsent+x.failed.maybeSent > 0), (*responseSide)(x))
	if failure.Failed() {
		x.attemptFailed(failure)
		return
	}
	x.send(stream, !first || x.wasPaused)
}

func (x *exchange) need(fresh bool) upstream.Need {
	need := upstream.Need{Fresh: fresh, ConnectTimeout: x.limits.ConnectTimeout}
	source := x.service.Config()
	if need.Raw = x.client.Scheme == ""; source.TLS != nil && (!need.Raw || x.terminated) {
		need.TLS, need.Certificate = source.TLS, x.port.BackendCertificate
	}
	switch need.Version = source.Version; {
	case x.request.Upgrade || need.Raw:
		need.Version = config.HTTP1
	case x.rule.GRPC:
		need.Version = config.HTTP2
	case need.Version == config.AnyVersion && need.TLS == nil:
		need.Version = config.HTTP1
	}
	// An HTTP/1.1 server may splice a body, a tunnel or a huge head, and would not see redirected bytes.
	spliceable := need.Version == config.HTTP1 && (!x.request.End || x.request.Upgrade || x.request.Size() > link.Burst)
	need.Plain = spliceable || x.request.Length >= bulkyBody || x.proxy.bulky.has(x.rule)
	// What could close or clog an HTTP/2 connection does not share one with other clients.
	need.Alone = need.Version != config.HTTP1 && (x.suspect || x.request.Length >= bulkyBody ||
		message.Unusual(len(x.request.Fields), x.request.Size()) || !x.request.End && x.request.Value("trailer") != "")
	return need
}

// send gives an upstream the request, as far as it has come. resume is for a
// downstream that may have been told to wait by another.
func (x *exchange) send(stream message.Stream, resume bool) {
	x.upstream = stream
	stream.WriteHead(x.request)
	if x.request.End {
		return
	}
	for i := range x.replay.body.Pieces() {
		stream.WriteBody(x.replay.body.Piece(i))
	}
	if x.requestEnded {
		stream.WriteEnd(x.replay.trailers)
	} else if resume {
		x.downstream.Resume()
	}
}

func (x *exchange) endAttempt() {
	if x.endpoint != nil {
		x.service.Release(x.use, x.endpoint)
	}
	x.endpoint, x.upstream, x.checkupAt, x.unanswered = nil, nil, 0, false
}

// attemptFailed follows the end of the upstream link.
func (x *exchange) attemptFailed(failure message.Failure) {
	switch now := x.proxy.loop.Now(); {
	case failure.Cause == message.Unreachable:
		x.endpoint.Unreachable(x.attemptBegan, now)
		x.tried = append(x.tried, x.endpoint)
	case failure.Cause == message.ByUpstream && !failure.Cancelled && x.answerable():
		x.endpoint.Failed(x.attemptBegan, now)
		x.tried = append(x.tried, x.endpoint)
	}
	x.endAttempt()
	again := x.suspect && failure.Suspect
	x.suspect = x.suspect || failure.Suspect
	switch {
	case x.replay.lost || again:
		x.fail(failure)
	case x.isSafeToRepeat(failure.Cause):
		x.attempt()
	case failure.Cause == message.ByGateway || !x.retry():
		x.fail(failure)
	}
}

// isSafeToRepeat allows only what cannot make a backend act twice on one request,
// and counts it.
func (x *exchange) isSafeToRepeat(cause message.Cause) bool {
	switch cause {
	case message.Unreachable:
		x.failed.unreachable++
		return x.failed.unreachable < min(x.service.Size(), maxUnreachable) &&
			x.proxy.loop.Now()-x.firstAttemptBegan < maxConnectTimeouts*x.connectTimeout()
	case message.StaleUnsent:
		x.failed.unsent++
		return x.failed.unsent < maxUnsent
	case message.StaleMaybeSent:
		x.failed.maybeSent++
		return x.failed.maybeSent == 1 && x.request.Idempotent()
	}
	return false
}

// mayRetry reports whether the rule's own policy allows another attempt.
func (x *exchange) mayRetry() bool {
	return x.rule.Retry != nil && x.failed.retries < x.rule.Retry.Attempts && !x.replay.lost
}

func (x *exchange) retriesStatus(status int) bool {
	return x.mayRetry() && slices.Contains(x.rule.Retry.Codes, status)
}

// retry makes another attempt after the rule's backoff, if it may, and ends any
// that is going on.
func (x *exchange) retry() bool {
	if !x.mayRetry() {
		return false
	}
	if x.upstream != nil {
		x.upstream.Reset(message.Failure{})
		x.tried = append(x.tried, x.endpoint)
	}
	x.endAttempt()
	x.failed.retries++
	x.upstream, x.retryAt = upstream.Pending{}, x.proxy.loop.Now()+x.rule.Retry.Backoff
	x.setTimer()
	return true
}
