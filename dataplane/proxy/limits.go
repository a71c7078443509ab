package proxy

import (
	"cmp"
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

var bodyTooLarge = message.Failure{Status: http.StatusRequestEntityTooLarge, Reason: "request body size limit exceeded"}

func (both policies) limits() (limits config.ExchangeLimits) {
	for _, policy := range both {
		if policy != nil {
			limits = policy.Limits.Or(limits)
		}
	}
	return limits
}

func (x *exchange) connectTimeout() time.Duration {
	return cmp.Or(x.limits.ConnectTimeout, x.proxy.limits.ConnectTimeout)
}

func (x *exchange) silenceTimeout() time.Duration {
	return cmp.Or(x.limits.SilenceTimeout, x.proxy.limits.SilenceTimeout)
}

func (x *exchange) tunnelTimeout() time.Duration {
	return cmp.Or(x.limits.TunnelTimeout, x.proxy.limits.TunnelTimeout)
}

// countsBody reports whether the body could yet pass its limit. The codecs hold one with
// a stated length to that, and a tunnel's bytes are not a body.
func (x *exchange) countsBody() bool {
	return x.limits.BodyBytes > 0 && x.request.Length < 0 && !x.request.End && x.client.Scheme != ""
}

// cutBody keeps a body's end from the backend and the mirrors. The answer has to wait
// until the client's codec has returned.
func (x *exchange) cutBody() {
	x.upstream.Reset(bodyTooLarge)
	x.endAttempt()
	for _, m := range x.mirrors {
		m.originalEnded()
	}
	x.pause().resolve(func() { x.fail(bodyTooLarge) })
}
