package proxy

import "sluice.dev/sluice/dataplane/message"

// requestSide is the message.Stream that the downstream codec writes to.
type requestSide exchange

func (s *requestSide) WriteHead(h *message.Head) {
	s.request, s.requestEnded, s.began = h, h.End, s.proxy.loop.Now()
	(*exchange)(s).route()
}

func (s *requestSide) WriteBody(p []byte) {
	s.lastActive = s.proxy.loop.Now()
	s.replay.record(&s.proxy.loop.Buffers, p)
	s.upstream.WriteBody(p)
}

func (s *requestSide) WriteEnd(trailers []message.Field) {
	s.lastActive, s.requestEnded = s.proxy.loop.Now(), true
	s.replay.recordTrailers(trailers)
	s.upstream.WriteEnd(trailers)
	(*exchange)(s).finishIfDone()
}

func (s *requestSide) Full() bool { return s.upstream.Full() }

func (s *requestSide) Resume() {
	s.lastActive = s.proxy.loop.Now()
	s.upstream.Resume()
}

func (s *requestSide) Reset(failure message.Failure) {
	s.upstream.Reset(failure)
	// For any other failure the codec asks for a refusal, which is counted then.
	if s.status == 0 && failure.Status == message.StatusClientGone {
		s.status = failure.Status
	}
	(*exchange)(s).finish()
}

// responseSide is the message.Stream that the upstream codec writes to.
type responseSide exchange

func (s *responseSide) WriteHead(h *message.Head) {
	x := (*exchange)(s)
	x.lastActive = x.proxy.loop.Now()
	x.replay.release(&x.proxy.loop.Buffers)
	if h.Interim() {
		x.downstream.WriteHead(h)
		return
	}
	x.endpoint.Succeeded()
	x.status, x.responseEnded = h.Status, h.End
	if h.Upgrade {
		x.tunnel, x.requestEnded = true, false
		x.setTimer()
	}
	x.filterResponse(h)
	x.downstream.WriteHead(h)
	x.finishIfDone()
}

func (s *responseSide) WriteBody(p []byte) {
	s.lastActive = s.proxy.loop.Now()
	s.responseBytes += int64(len(p))
	s.downstream.WriteBody(p)
}

func (s *responseSide) WriteEnd(trailers []message.Field) {
	s.lastActive, s.responseEnded = s.proxy.loop.Now(), true
	s.downstream.WriteEnd(trailers)
	(*exchange)(s).finishIfDone()
}

func (s *responseSide) Full() bool { return s.downstream.Full() }

func (s *responseSide) Resume() {
	s.lastActive = s.proxy.loop.Now()
	s.downstream.Resume()
}

func (s *responseSide) Reset(failure message.Failure) { (*exchange)(s).attemptFailed(failure) }
