package proxy

import (
	"time"

	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

// pause is the upstream of an exchange that waits for something other than a backend. So
// whatever ends an exchange also ends its wait, and the body stays with the client.
type pause struct {
	upstream.Pending
	exchange *exchange
	deadline time.Duration // zero if what is awaited keeps its own time
	late     *message.Failure

	cancel func()    // may be nil
	call   *authCall // may be nil
	next   func()

	// A pause with room takes that much body into the replay buffer, then calls collected.
	room      int
	collected func()
}

func (x *exchange) pause() *pause {
	p := &pause{exchange: x}
	x.paused, x.upstream, x.wasPaused = p, p, true
	x.setTimer()
	return p
}

func (p *pause) expireAfter(timeout time.Duration, late *message.Failure) {
	if p.current() {
		p.deadline, p.late = p.exchange.proxy.loop.Now()+timeout, late
		p.exchange.setTimer()
	}
}

// current is false once the exchange has moved on, perhaps to another request.
func (p *pause) current() bool { return p.exchange.paused == p }

// resolve has the exchange go on with next, later in the turn: the caller may be a codec
// that cannot be called back.
func (p *pause) resolve(next func()) {
	if p.next == nil {
		p.next = next
		p.exchange.proxy.loop.Defer(p)
	}
}

// Run implements loop.Task.
func (p *pause) Run() {
	if x := p.exchange; p.current() {
		x.guard(func() {
			p.Reset(message.Failure{})
			x.upstream = nil
			p.next()
		})
	}
}

func (p *pause) Reset(message.Failure) {
	if p.current() {
		p.exchange.paused = nil
	}
	if cancel := p.cancel; cancel != nil {
		p.cancel = nil
		cancel()
	}
}

func (p *pause) Full() bool { return p.room == 0 || p.next != nil }

func (p *pause) WriteBody([]byte) {
	x := p.exchange
	p.expireAfter(x.silenceTimeout(), &clientSilent)
	if x.requestBytes > int64(p.room) {
		p.resolve(func() { x.fail(tooLargeToShow) })
	}
}

func (p *pause) WriteEnd([]message.Field) {
	if p.room > 0 {
		p.resolve(p.collected)
	}
}

// Held implements loop.Holder.
func (p *pause) Held() int {
	if p.call == nil {
		return 0
	}
	return p.call.Held()
}
