package proxy

import (
	"unsafe"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

const exchangeWeight = int(unsafe.Sizeof(exchange{}))

// Held implements loop.Holder.
func (s *requestSide) Held() int {
	return exchangeWeight + s.replay.body.Held() + message.FieldsHeld(s.replay.trailers) + message.FieldsHeld(s.granted) + loop.HeldBy(s.upstream)
}

// Held implements loop.Holder, for what no client needs: mirrors, and what awaits reuse.
func (p *Proxy) Held() int {
	n := p.exchanges.Held()
	for _, mirrors := range p.mirrors {
		for m := range mirrors {
			n += m.request.Held() + m.body.Held() + message.FieldsHeld(m.trailers) + loop.HeldBy(m.exchange)
		}
	}
	return n
}

// DropMirrors ends those that are in flight.
func (p *Proxy) DropMirrors() {
	for _, mirrors := range p.mirrors {
		for m := range mirrors {
			m.Abandon()
		}
	}
}
