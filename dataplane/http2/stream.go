package http2

import (
	"time"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// stream is one request and its response. It has two lives, and either may end
// first: on the wire, where it can still have output waiting for a window, and
// linked to its peer, to which it can still owe input after the connection has
// closed. It is recycled when both are over.
type stream struct {
	session *session
	id      uint32
	opened  time.Duration
	request *message.Head // ours to recycle, when serving

	onWire bool
	peer   message.Stream // nil once unlinked

	// From the wire to the peer.
	in           half
	receive      window
	bodyLeft     int64 // by Content-Length, or unknown
	interims     int
	gotHead      bool
	deliveredEnd bool
	afterInput   message.Failure // for the peer, if the link outlasts the input

	// From the peer to the wire.
	out        half
	sendWindow int
	unsent     int64 // of a body whose last frame can end the stream, or unknown
	bodySent   int64
	wroteHead  bool
	sentEnd    bool
	refused    bool // its trailers
	toHEAD     bool
	lastMoved  time.Duration

	lingersUntil time.Duration // before which it is not reset for being answered

	writtenPrior int64 // the connection's Written when the request was queued
	stalled      bool  // the peer awaits Resume
	queued       bool  // in session.waiting
	deferred     bool  // in the loop's tasks
	busy         bool  // a caller further up still needs it
}

// half is what is held of one direction.
type half struct {
	body     loop.Queue
	ended    bool
	trailers []message.Field
}

func (s *session) newStream() *stream {
	st := s.codec.streams.Get()
	*st = stream{
		session: s, opened: s.codec.loop.Now(),
		in: half{body: st.in.body}, out: half{body: st.out.body},
		receive: window{size: streamWindow, left: streamWindow}, sendWindow: s.initialWindow,
		bodyLeft: message.UnknownLength, unsent: message.UnknownLength,
	}
	return st
}

func (st *stream) open(id uint32) {
	st.id, st.onWire = id, true
	st.session.lastStream, st.session.streams[id] = id, st
	st.session.conn.Gather = len(st.session.streams) > 1
}

func (st *stream) buffers() *loop.Pool { return &st.session.codec.loop.Buffers }

// Reset implements message.Stream.
func (st *stream) Reset(failure message.Failure) {
	st.unlink()
	switch {
	case !st.onWire:
	case st.session.serving && st.out.ended: // settle asks the client to stop, after the response
	case st.session.serving && !failure.Cancelled:
		st.reset(http2.ErrCodeInternal)
	default:
		st.session.role.abandoned(st, failure)
		st.reset(http2.ErrCodeCancel)
	}
	st.settle()
}

func (st *stream) reset(code http2.ErrCode) {
	st.session.sendReset(st.id, code)
	st.leaveWire()
}

// drop follows the stream's end on the wire by a reset or the loss of the
// connection. A whole response that we hold is still delivered.
func (st *stream) drop(failure message.Failure) {
	busy := st.hold()
	st.leaveWire()
	if st.peer != nil && !st.session.serving && st.in.ended && !st.deliveredEnd && !st.session.conn.Abandoned() {
		st.afterInput = failure
	} else if st.peer != nil {
		st.unlink().Reset(failure)
	}
	st.letGo(busy)
}

// Abandon implements loop.Abandoner.
func (st *stream) Abandon() {
	if peer := st.peer; peer != nil {
		st.peer, st.busy = nil, true
		defer peer.Reset(message.Panicked)
	}
	if st.session != nil {
		st.session.conn.Abandon()
	}
}

func (st *stream) unlink() message.Stream {
	peer := st.peer
	st.peer = nil
	st.session.creditPassed(st.in.body.Len())
	st.in.body.Release(st.buffers())
	return peer
}

func (st *stream) leaveWire() {
	if st.onWire {
		st.onWire = false
		st.out.body.Release(st.buffers())
		delete(st.session.streams, st.id)
		st.session.role.streamClosed()
	}
}

// hold keeps the stream from being recycled during a call to its peer, which may
// call back. Pass the result to letGo.
func (st *stream) hold() (wasBusy bool) {
	wasBusy, st.busy = st.busy, true
	return wasBusy
}

func (st *stream) letGo(wasBusy bool) {
	st.busy = wasBusy
	st.settle()
}

// settle ends whichever of the stream's lives is complete.
func (st *stream) settle() {
	if st.peer != nil && st.deliveredEnd && st.out.ended {
		st.peer = nil
	}
	if st.onWire && st.sentEnd && st.in.ended {
		st.leaveWire()
	} else if st.onWire && st.sentEnd && st.peer == nil && st.lingersUntil == 0 {
		st.reset(http2.ErrCodeNo) // the rest is not wanted (RFC 9113, 8.1)
	}
	if st.onWire || st.peer != nil || st.busy || st.queued || st.deferred {
		return
	}
	codec := st.session.codec
	if st.request != nil {
		codec.heads.Put(st.request)
	}
	st.session, st.request, st.busy = nil, nil, true
	codec.streams.Put(st)
}

// Carrier is the connection that the stream shares.
func (st *stream) Carrier() *loop.Conn { return st.session.conn }
