package proxy

import (
	"slices"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// deadline returns when the exchange next has to act and why, or zero for never.
// The reason is nil for the end of a backoff. Activity only moves the deadline
// later, so the timer is not touched until it fires.
func (x *exchange) deadline() (time.Duration, *message.Failure) {
	timeouts := &x.rule.Timeouts
	var deadline time.Duration
	var why *message.Failure
	switch {
	case x.tunnel:
		return x.lastActive + x.tunnelTimeout(), &backendSilent
	case x.paused != nil:
		deadline, why = x.paused.deadline, x.paused.late
	case x.endpoint == nil:
		deadline = x.retryAt
	case !timeouts.Set:
		return x.lastActive + x.silenceTimeout(), &backendSilent
	case timeouts.BackendRequest > 0:
		deadline, why = x.attemptBegan+timeouts.BackendRequest, &backendTimedOut
	}
	if request := x.began + timeouts.Request; timeouts.Request > 0 && (deadline == 0 || request <= deadline) {
		return request, &requestTimedOut
	}
	return deadline, why
}

func (x *exchange) setTimer() {
	deadline, _ := x.deadline()
	if x.checkupAt != 0 && (deadline == 0 || x.checkupAt < deadline) {
		deadline = x.checkupAt
	}
	x.timer.At(deadline)
}

// Expire implements loop.Expirer.
func (x *exchange) Expire() {
	now := x.proxy.loop.Now()
	x.lastActive = max(x.lastActive, pipeMovedAt(x.downstream), pipeMovedAt(x.upstream))
	deadline, why := x.deadline()
	switch due := deadline != 0 && deadline <= now; {
	case due && why == nil:
		x.attempt()
	case due:
		x.timeOut(why)
	case x.checkupAt != 0 && x.checkupAt <= now:
		x.checkUp()
	default:
		x.setTimer()
	}
}

// pipeMovedAt keeps a peer that is slowly emptying a pipe from being taken for silent.
func pipeMovedAt(stream message.Stream) time.Duration {
	if end, ok := stream.(interface {
		message.Splicer
		carried
	}); ok {
		return end.Carrier().PipeMovedAt()
	}
	return 0
}

func (x *exchange) awaitsContinue() bool {
	return !x.bodyInvited && slices.ContainsFunc(x.request.Fields, func(f message.Field) bool { return f.Kind == message.Expect })
}

func (x *exchange) timeOut(why *message.Failure) {
	awaitsClient := !x.requestEnded && !x.awaitsContinue() && !x.upstream.Full()
	if awaitsClient && why == &backendSilent {
		why = &clientSilent
	}
	if !awaitsClient && x.answerable() && x.endpoint != nil {
		x.endpoint.Failed(x.attemptBegan, x.proxy.loop.Now())
	}
	if why != &backendTimedOut || !x.retry() {
		x.fail(*why)
	}
}
