package proxy

import (
	"strings"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

const (
	// maxAttempts and maxConnectTimeouts bound the search for a reachable endpoint.
	maxAttempts        = 32
	maxConnectTimeouts = 3
	// maxReplay is how much of a request's body is kept for another attempt.
	maxReplay = 64 << 10
)

// attempt sends the request, as far as it has come, to one endpoint. A retry takes
// a new connection, as the rest of the pool may be stale too.
func (x *exchange) attempt(retry bool) {
	p, now := x.proxy, x.proxy.loop.Now()
	x.attempts++
	x.attemptBegan, x.lastActive = now, now
	x.endpoint = x.service.Acquire(now)
	// A server may splice a body or a tunnel, and would not see redirected bytes.
	need := upstream.Need{Fresh: retry, Plain: !x.request.End || x.request.Upgrade || p.bulky.has(x.rule)}
	var failure message.Failure
	if x.upstream, failure = p.dialer.Open(x.endpoint, need, (*responseSide)(x)); failure.Failed() {
		x.attemptFailed(failure)
		return
	}
	x.setTimer()
	x.upstream.WriteHead(x.request)
	if !x.request.End {
		x.upstream.WriteBody(x.replay.body.Bytes())
		if x.requestEnded {
			x.upstream.WriteEnd(x.replay.trailers)
		} else if retry {
			x.downstream.Resume() // it may be waiting on the connection that failed
		}
	}
}

func (x *exchange) endAttempt() {
	if x.endpoint != nil {
		x.service.Release(x.endpoint)
	}
	x.endpoint, x.upstream = nil, nil
}

// attemptFailed follows the end of the upstream link.
func (x *exchange) attemptFailed(failure message.Failure) {
	stale := failure.Cause == message.StaleUnsent || failure.Cause == message.StaleMaybeSent
	if x.status == 0 && !stale && failure.Cause != message.ByGateway {
		x.endpoint.Failed(x.proxy.loop.Now(), failure.Cause == message.Unreachable)
	}
	x.endAttempt()
	if !x.mayRetry(failure.Cause) {
		x.fail(failure)
		return
	}
	if stale {
		x.attempts-- // says nothing of the endpoint, and a fresh connection cannot be stale
	}
	x.attempt(true)
}

// mayRetry allows only what cannot make a backend act twice on one request.
func (x *exchange) mayRetry(cause message.Cause) bool {
	if x.replay.lost {
		return false
	}
	switch cause {
	case message.Unreachable:
		return x.attempts < min(x.service.Size(), maxAttempts) &&
			x.proxy.loop.Now()-x.began < maxConnectTimeouts*x.proxy.limits.ConnectTimeout
	case message.StaleUnsent:
		return true
	case message.StaleMaybeSent:
		return x.request.Idempotent()
	}
	return false
}

// replay is the part of a request's body that has been passed upstream.
type replay struct {
	body     loop.Buffer
	trailers []message.Field
	lost     bool // the request cannot be sent again
}

func (r *replay) record(pool *loop.Pool, p []byte) {
	if r.body.Len()+len(p) > maxReplay {
		r.release(pool)
	}
	if !r.lost {
		r.body.Append(pool, p)
	}
}

func (r *replay) recordTrailers(trailers []message.Field) {
	for i := 0; i < len(trailers) && !r.lost; i++ {
		r.trailers = append(r.trailers, message.Field{Name: strings.Clone(trailers[i].Name), Value: strings.Clone(trailers[i].Value)})
	}
}

func (r *replay) release(pool *loop.Pool) {
	if r.lost = true; r.body.Len() > 0 {
		r.body.Release(pool)
	}
}
