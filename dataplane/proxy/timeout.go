package proxy

import (
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// deadline returns when the exchange runs out of time and why, or zero for never.
// Activity only moves it later, so the timer is not touched until it fires.
func (x *exchange) deadline() (time.Duration, *message.Failure) {
	timeouts := &x.rule.Timeouts
	switch {
	case x.tunnel:
		return x.lastActive + x.proxy.limits.TunnelTimeout, &backendSilent
	case !timeouts.Set:
		return x.lastActive + x.proxy.limits.SilenceTimeout, &backendSilent
	}
	request, backend := x.began+timeouts.Request, x.attemptBegan+timeouts.BackendRequest
	switch {
	case timeouts.BackendRequest > 0 && (timeouts.Request == 0 || backend < request):
		return backend, &backendTimedOut
	case timeouts.Request > 0:
		return request, &requestTimedOut
	}
	return 0, nil
}

func (x *exchange) setTimer() {
	deadline, _ := x.deadline()
	x.timer.At(deadline)
}

// Expire implements loop.Expirer.
func (x *exchange) Expire() {
	now := x.proxy.loop.Now()
	deadline, failure := x.deadline()
	if deadline > now {
		x.timer.At(deadline)
		return
	}
	if awaitsClient := !x.requestEnded && !x.upstream.Full(); awaitsClient && failure == &backendSilent {
		failure = &clientSilent
	} else if !awaitsClient && x.status == 0 {
		x.endpoint.Failed(now, false)
	}
	x.fail(*failure)
}
