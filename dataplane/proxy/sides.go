package proxy

import (
	"net/http"

	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

// requestSide is the message.Stream that the downstream codec writes to.
type requestSide exchange

func (s *requestSide) WriteHead(h *message.Head) {
	s.request, s.requestEnded, s.began = h, h.End, s.proxy.loop.Now()
	(*exchange)(s).route()
}

func (s *requestSide) WriteBody(p []byte) {
	s.lastActive, s.bodyInvited = s.proxy.loop.Now(), true
	s.requestBytes += int64(len(p))
	if x := (*exchange)(s); x.countsBody() && x.requestBytes > x.limits.BodyBytes {
		x.cutBody()
		return
	}
	s.replay.record(&s.proxy.loop.Buffers, p)
	s.upstream.WriteBody(p)
	for _, m := range s.mirrors {
		m.copyBody(p)
	}
}

// TakesPipes waits until we no longer need to see the bytes. A body that is too long
// to replay is kept only until its start has tried the connection.
func (s *requestSide) TakesPipes() bool {
	unwanted := s.replay.lost || s.request.Length > maxReplay && s.replay.body.Len() >= link.MaxPiece/2
	return unwanted && len(s.mirrors) == 0 && !(*exchange)(s).countsBody() && takesPipes(s.upstream)
}

func (s *requestSide) WritePipe(p *loop.Pipe) {
	s.lastActive = s.proxy.loop.Now()
	s.requestBytes += int64(p.Len())
	s.replay.release(&s.proxy.loop.Buffers)
	s.upstream.(message.Splicer).WritePipe(p)
}

func takesPipes(stream message.Stream) bool {
	splicer, ok := stream.(message.Splicer)
	return ok && splicer.TakesPipes()
}

func (s *requestSide) WriteEnd(trailers []message.Field) {
	s.lastActive, s.requestEnded = s.proxy.loop.Now(), true
	if len(trailers) > 0 {
		trailers = (*exchange)(s).withoutClaims(trailers)
	}
	s.replay.recordTrailers(trailers)
	s.upstream.WriteEnd(trailers)
	for _, m := range s.mirrors {
		m.copyEnd(trailers)
	}
	(*exchange)(s).finishIfDone()
}

func (s *requestSide) Full() bool { return s.upstream.Full() }

func (s *requestSide) Resume() {
	s.lastActive = s.proxy.loop.Now()
	s.upstream.Resume()
}

func (s *requestSide) Reset(failure message.Failure) {
	x := (*exchange)(s)
	x.guard(func() { x.clientFailed(failure) })
}

func (x *exchange) clientFailed(failure message.Failure) {
	if x.downstream = nil; x.upstream != nil { // it is nil after a panic in routing
		x.upstream.Reset(failure)
		x.upstream = upstream.Pending{}
	}
	// For any other failure an HTTP/1.1 codec asks for a refusal, which is counted then.
	if x.status == 0 && failure.Status == message.StatusClientGone {
		x.status = failure.Status
		x.judgeAbandonment()
	}
	x.observeClientFailure(failure)
	x.finish()
}

// responseSide is the upstream.Caller that the upstream codec writes to.
type responseSide exchange

func (s *responseSide) Connected(stream message.Stream) {
	x := (*exchange)(s)
	x.guard(func() {
		x.observeConnection()
		x.send(stream, true)
		if _, raw := stream.(*link.Raw); raw {
			x.endpoint.Succeeded(x.attemptBegan)
			x.openTunnel()
		}
	})
}

func (s *responseSide) WriteHead(h *message.Head) {
	x := (*exchange)(s)
	x.lastActive = x.proxy.loop.Now()
	if h.Interim() {
		x.bodyInvited = x.bodyInvited || h.Status == http.StatusContinue
		x.downstream.WriteHead(h)
		return
	}
	x.observeResponse(h)
	x.judgeResponse(h)
	if x.retriesStatus(h.Status) {
		x.retry()
		return
	}
	x.replay.release(&x.proxy.loop.Buffers)
	x.status, x.responseEnded = h.Status, h.End
	if h.Upgrade {
		x.requestEnded = false
		x.openTunnel()
	}
	x.filterResponse(h)
	x.keepSession(h)
	x.downstream.WriteHead(h)
	x.finishIfDone()
}

func (x *exchange) openTunnel() {
	x.tunnel, x.checkupAt = true, 0
	x.replay.release(&x.proxy.loop.Buffers)
	x.setTimer()
}

func (s *responseSide) WriteBody(p []byte) {
	s.lastActive = s.proxy.loop.Now()
	s.responseBytes += int64(len(p))
	s.downstream.WriteBody(p)
}

func (s *responseSide) TakesPipes() bool { return takesPipes(s.downstream) }

func (s *responseSide) WritePipe(p *loop.Pipe) {
	s.lastActive = s.proxy.loop.Now()
	s.responseBytes += int64(p.Len())
	s.downstream.(message.Splicer).WritePipe(p)
}

func (s *responseSide) WriteEnd(trailers []message.Field) {
	(*exchange)(s).observeTrailers(trailers)
	s.lastActive, s.responseEnded = s.proxy.loop.Now(), true
	s.downstream.WriteEnd(trailers)
	(*exchange)(s).finishIfDone()
}

func (s *responseSide) Full() bool { return s.downstream.Full() }

func (s *responseSide) Resume() {
	s.lastActive = s.proxy.loop.Now()
	s.downstream.Resume()
}

func (s *responseSide) Reset(failure message.Failure) {
	x := (*exchange)(s)
	x.guard(func() {
		x.upstream = nil
		x.attemptFailed(failure)
	})
}
