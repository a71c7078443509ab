package proxy

import (
	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// askAgain covers a connection that closes under the call, whatever the method: to ask
// twice is harmless.
var askAgain = config.Retry{Attempts: 1}

// authCall plays the client of a second exchange, with an authentication server.
type authCall struct {
	pause    *pause
	second   *exchange // nil once the link is over
	client   message.Client
	request  message.Head
	rule     config.Rule
	question access.Question
	reply    access.Reply
}

func (x *exchange) callServer(auth *config.ExternalAuth) {
	c := &authCall{client: *x.client, question: x.question(auth)}
	body, err := c.question.Write(&c.request)
	if err != nil {
		x.fail(authFailed)
		return
	}
	c.rule = config.Rule{GRPC: auth.GRPC, Retry: &askAgain, Timeouts: config.Timeouts{Set: true, Request: auth.Timeout}}
	c.pause = x.pause()
	c.pause.call, c.pause.cancel = c, c.hangUp
	p, second := x.proxy, x.proxy.newExchange(c, &c.client)
	second.port, second.rule, second.service, second.request = x.port, &c.rule, x.services.Get(auth.Service), &c.request
	second.began, second.requestEnded, second.uncounted, second.limits = p.loop.Now(), true, true, x.limits
	second.replay.body.Append(&p.loop.Buffers, body)
	c.second = second
	p.loop.Grow(c.Held())
	second.guard(second.attempt)
}

func (c *authCall) hangUp() {
	if second := c.second; second != nil {
		c.second = nil
		(*requestSide)(second).Reset(message.ClientGone)
	}
}

func (c *authCall) WriteHead(h *message.Head) {
	if h.Interim() {
		return
	}
	switch c.second.reason { // which only an answer of our own has
	case "":
	case requestTimedOut.Reason:
		c.fail(authTimedOut)
	default:
		c.fail(authUnreachable)
	}
	c.reply.Status, c.reply.Fields = h.Status, message.CloneFields(h.Fields)
	if h.End {
		c.WriteEnd(nil)
	}
}

func (c *authCall) WriteBody(p []byte) {
	if c.reply.Cut = c.reply.Cut || len(c.reply.Body)+len(p) > access.MaxReply; c.reply.Cut {
		c.conclude()
		return
	}
	c.reply.Body = append(c.reply.Body, p...)
	c.pause.exchange.proxy.loop.Grow(len(p))
}

func (c *authCall) WriteEnd(trailers []message.Field) {
	if c.second = nil; c.rule.GRPC {
		c.reply.Fields = append(c.reply.Fields, message.CloneFields(trailers)...)
	}
	c.conclude()
}

func (c *authCall) Reset(message.Failure) {
	c.second = nil
	c.fail(authUnreachable)
}

func (c *authCall) Full() bool { return c.reply.Cut }
func (*authCall) Resume()      {}

func (c *authCall) conclude() {
	c.pause.resolve(func() { c.pause.exchange.obey(c.question.Judge(&c.reply)) })
}

func (c *authCall) fail(failure message.Failure) {
	c.pause.resolve(func() { c.pause.exchange.fail(failure) })
}

// Held implements loop.Holder.
func (c *authCall) Held() int {
	n := c.request.Held() + cap(c.question.Body) + cap(c.reply.Body) + message.FieldsHeld(c.reply.Fields)
	if c.second != nil {
		n += loop.HeldBy((*requestSide)(c.second))
	}
	return n
}
