package proxy

import (
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/filter"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
	"sluice.dev/sluice/matcher"
)

// exchange is one request and its response, or one connection of a TCP or TLS
// route. The downstream codec knows it as a requestSide and the upstream codec as a
// responseSide.
type exchange struct {
	proxy  *Proxy
	timer  loop.Timer
	replay replay
	progress
}

// progress is the part of an exchange that starts from zero for each request.
type progress struct {
	downstream message.Stream
	client     *message.Client
	request    *message.Head

	caller   filter.Caller
	port     *config.Port
	listener *config.Listener
	rule     *config.Rule
	backend  *config.Backend
	service  *upstream.Service
	pinned   *upstream.Endpoint // by the request's session
	origin   string             // as the client sent it, for CORS
	mirrors  []*mirror
	services upstream.Services
	limits   config.ExchangeLimits // of its policies

	// Set by the access checks.
	borrowed         *config.Policy // the rule's, with the limits of its lookalikes
	caution          matcher.Caution
	paused           *pause
	granted          []message.Field // by authentication servers, for the response
	checksBegun      int
	wasPaused        bool
	spentCredentials bool // Authorization is not for the backend

	// Set during an attempt. During a backoff, upstream alone is.
	endpoint *upstream.Endpoint
	use      upstream.Use
	upstream message.Stream
	failed   attempts
	tried    []*upstream.Endpoint // and found wanting

	began, firstAttemptBegan, attemptBegan, lastActive, retryAt, checkupAt time.Duration

	status        int    // once the final response has begun
	reason        string // for an answer of our own, or an exchange that was cut
	requestBytes  int64
	responseBytes int64
	bodyInvited   bool // a 100 or some of the body has passed
	requestEnded  bool
	responseEnded bool
	suspect       bool // of having closed a backend's connection
	unanswered    bool // the attempt's last checkup found packets being sent again
	tunnel        bool
	terminated    bool // a stream that came to us under TLS
	uncounted     bool // not a client's request

	observed
}

func (p *Proxy) newExchange(downstream message.Stream, client *message.Client) *exchange {
	x := p.exchanges.Get()
	if x.proxy == nil {
		x.proxy = p
		x.timer.Init(p.loop, x)
		p.loop.Grow(2 * exchangeWeight) // a stream and a head come with it
	}
	x.downstream, x.client, x.replay.lost = downstream, client, false
	return x
}

// filterResponse runs the filters in the same order as for the request, so that
// a backend's own win.
func (x *exchange) filterResponse(h *message.Head) {
	if x.granted != nil {
		h.Fields = append(h.Fields, x.granted...)
	}
	if x.rule != nil {
		filter.Response(h, &x.rule.Filters, x.origin)
	}
	if x.backend != nil {
		filter.Response(h, &x.backend.Filters, x.origin)
	}
}

// answerable reports that the client has had no final response, and could read one.
func (x *exchange) answerable() bool { return x.status == 0 && x.client.Scheme != "" }

// answer ends the exchange with a response of our own.
func (x *exchange) answer(h *message.Head, reason string) { x.answerWith(h, reason, nil) }

// answerWith shows body, unless it is nil, in place of the reason.
func (x *exchange) answerWith(h *message.Head, reason string, body []byte) {
	x.status, x.reason = h.Status, reason
	x.filterResponse(h)
	switch {
	case body != nil:
		sendWhole(x.downstream, h, body)
	case reason != "" && isGRPC(x.request):
		x.proxy.answers.sendGRPC(x.downstream, h, reason)
	default:
		x.proxy.answers.send(x.downstream, h, reason)
	}
	x.observeAnswer(h)
	if !x.requestEnded {
		x.downstream.Reset(message.Failure{})
	}
	x.finish()
}

// fail ends the exchange with an answer or, if it is too late for one, a reset.
func (x *exchange) fail(failure message.Failure) {
	if x.upstream != nil {
		x.upstream.Reset(failure)
		x.upstream = nil
	}
	if x.answerable() {
		x.answer(x.proxy.answers.head(failure.Status), failure.Reason)
		return
	}
	x.reason = failure.Reason
	x.downstream.Reset(failure)
	x.finish()
}

func (x *exchange) finishIfDone() {
	if x.requestEnded && x.responseEnded {
		x.finish()
	}
}

// finish recycles an exchange whose links are both over.
func (x *exchange) finish() {
	p := x.proxy
	x.record()
	if x.endpoint != nil && !x.tunnel && !x.uncounted && p.dialer.Prover != nil {
		p.bulky.observe(x.rule, x.responseBytes)
	}
	for _, m := range x.mirrors {
		m.originalEnded()
	}
	x.endAttempt()
	x.replay.release(&p.loop.Buffers)
	x.progress, x.replay.trailers = progress{}, nil
	if x.timer.Clear(); !p.exchanges.Put(x) {
		x.timer.Release()
	}
}
