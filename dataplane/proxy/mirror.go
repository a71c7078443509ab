package proxy

import (
	"math/rand/v2"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// A mirror that passes one of these limits is dropped, so that a slow one costs the
// client nothing and the gateway little.
const (
	maxMirrorLag = 1 << 20 // bytes of body that it has not taken
	maxMirrors   = 256     // at once, for each Service and loop
)

// mirror plays the client of a second exchange, whose response it discards.
type mirror struct {
	proxy    *Proxy
	service  config.ServiceKey
	exchange message.Stream // nil once the link is over
	client   message.Client
	request  message.Head
	rule     config.Rule

	body          loop.Queue
	trailers      []message.Field
	copied        bool // the original's end
	requestEnded  bool
	responseEnded bool
}

type mirrorSet map[*mirror]struct{}

func (x *exchange) mirror(filter *config.Mirror) {
	p, service := x.proxy, x.services.Get(filter.Service)
	if service == nil || service.Size() == 0 || x.request.Upgrade || len(p.mirrors[filter.Service]) == maxMirrors ||
		filter.Numerator < filter.Denominator && rand.Uint32N(filter.Denominator) >= filter.Numerator {
		return
	}
	m := &mirror{proxy: p, service: filter.Service, client: *x.client, requestEnded: x.request.End, copied: x.request.End}
	m.rule = config.Rule{GRPC: x.rule.GRPC, Timeouts: x.rule.Timeouts}
	m.rule.Timeouts.Set = m.rule.Timeouts.Request+m.rule.Timeouts.BackendRequest > 0 // never for ever
	m.request.CopyRequest(x.request)
	if !m.copied {
		x.mirrors = append(x.mirrors, m)
	}
	second := p.newExchange(m, &m.client)
	m.exchange = (*requestSide)(second)
	second.port, second.rule, second.service, second.request = x.port, &m.rule, service, &m.request
	second.began, second.requestEnded, second.uncounted = x.began, m.requestEnded, true
	m.register()
	second.guard(second.attempt)
	if x.wasPaused && !m.copied {
		m.catchUp(x)
	}
}

// catchUp copies what came of the request while it was being authenticated.
func (m *mirror) catchUp(x *exchange) {
	for i := range x.replay.body.Pieces() {
		m.copyBody(x.replay.body.Piece(i))
	}
	if x.requestEnded {
		m.copyEnd(x.replay.trailers)
	}
}

func (m *mirror) register() {
	p := m.proxy
	if p.mirrors[m.service] == nil {
		p.mirrors[m.service] = mirrorSet{}
	}
	p.mirrors[m.service][m] = struct{}{}
	p.loop.Grow(m.request.Held())
}

func (m *mirror) copyBody(p []byte) {
	switch {
	case m.exchange == nil:
	case m.body.Len() == 0 && !m.exchange.Full():
		m.exchange.WriteBody(p)
	case m.body.Len()+len(p) > maxMirrorLag:
		m.unlink().Reset(message.ClientGone)
	default:
		m.body.Append(&m.proxy.loop.Buffers, p)
	}
}

func (m *mirror) copyEnd(trailers []message.Field) {
	m.copied, m.trailers = true, message.CloneFields(trailers)
	m.Run()
}

// originalEnded drops a mirror whose request will never be whole.
func (m *mirror) originalEnded() {
	if m.exchange != nil && !m.copied {
		m.unlink().Reset(message.ClientGone)
	}
}

// Run passes on what has been held back. It implements loop.Task.
func (m *mirror) Run() {
	for m.body.Len() > 0 && !m.exchange.Full() {
		piece := m.body.Piece(0)
		m.exchange.WriteBody(piece)
		m.body.Consume(&m.proxy.loop.Buffers, len(piece))
	}
	if m.exchange != nil && m.copied && m.body.Len() == 0 && !m.requestEnded {
		m.requestEnded = true
		m.exchange.WriteEnd(m.trailers)
		m.unlinkIfDone()
	}
}

func (m *mirror) unlinkIfDone() {
	if m.requestEnded && m.responseEnded {
		m.unlink()
	}
}

func (m *mirror) unlink() message.Stream {
	exchange := m.exchange
	m.exchange = nil
	m.body.Release(&m.proxy.loop.Buffers)
	if delete(m.proxy.mirrors[m.service], m); len(m.proxy.mirrors[m.service]) == 0 {
		delete(m.proxy.mirrors, m.service)
	}
	return exchange
}

func (m *mirror) WriteHead(h *message.Head) {
	if h.End && !h.Interim() {
		m.WriteEnd(nil)
	}
}

func (m *mirror) WriteEnd([]message.Field) {
	m.responseEnded = true
	m.unlinkIfDone()
}

func (*mirror) WriteBody([]byte)        {}
func (*mirror) Full() bool              { return false }
func (m *mirror) Resume()               { m.proxy.loop.Defer(m) }
func (m *mirror) Reset(message.Failure) { m.unlink() }
