package proxy

import "sluice.dev/sluice/dataplane/message"

// Abandon implements loop.Abandoner. It trusts nothing about how far the exchange had
// got, and leaves it empty and never reused, so that a late call can reach no client.
func (x *exchange) Abandon() {
	l, was := x.proxy.loop, x.progress
	x.progress = progress{}
	x.timer.Release()
	for _, end := range []message.Stream{was.upstream, was.downstream} {
		if end != nil {
			l.Guard(end, func() { end.Reset(message.Panicked) })
		}
	}
	for _, m := range was.mirrors {
		l.Guard(m, m.originalEnded)
	}
	x.replay.release(&l.Buffers)
	if was.endpoint != nil {
		was.service.Release(was.use, was.endpoint)
	}
}

// guard is for a call after which the caller no longer knows the exchange, so that
// abandoning the caller would leave this one's other end waiting.
func (x *exchange) guard(f func()) {
	if x.downstream != nil { // a panic can keep a codec from learning that the link is over
		x.proxy.loop.Guard(x, f)
	}
}

// Abandon implements loop.Abandoner.
func (m *mirror) Abandon() {
	if m.exchange != nil {
		m.unlink().Reset(message.Panicked)
	}
}

// Forget drops what awaits reuse.
func (p *Proxy) Forget() { p.exchanges.Forget() }
