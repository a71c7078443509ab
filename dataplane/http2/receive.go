package http2

import (
	"slices"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/message"
)

// window is how much the other end may still send. It reopens only as bytes are
// passed on, which is how a slow receiver slows the sender.
type window struct {
	size, left int
	owed       int
}

// take reports whether n bytes were within the window.
func (w *window) take(n int) bool {
	w.left -= n
	return w.left >= 0
}

// give returns the increment to announce, once there is enough for a frame.
func (w *window) give(n int) (increment uint32) {
	if w.owed += n; w.owed >= min(w.size/4, 1<<20) {
		increment, w.left, w.owed = uint32(w.owed), w.left+w.owed, 0
	}
	return increment
}

func (s *session) credit(n int) {
	if increment := s.receive.give(n); increment > 0 && !s.conn.Finishing() {
		_ = s.framer.WriteWindowUpdate(0, increment)
	}
}

// creditPassed is for bytes that we no longer hold. A backend has had its connection
// window back on receipt, so that clients who stall hold up no others.
func (s *session) creditPassed(n int) {
	if s.serving {
		s.credit(n)
	}
}

func (st *stream) credit(n int) {
	st.session.creditPassed(n)
	if increment := st.receive.give(n); increment > 0 && st.onWire && !st.in.ended {
		_ = st.session.framer.WriteWindowUpdate(st.id, increment)
	}
}

func (s *session) readData(header http2.FrameHeader, payload []byte) error {
	data, err := unpad(header, payload)
	switch {
	case err != nil:
		return err
	case s.isIdle(header.StreamID):
		return errProtocol
	case !s.receive.take(len(payload)):
		return errFlowControl
	case !s.serving:
		s.credit(len(payload))
	}
	st, ends := s.streams[header.StreamID], header.Flags.Has(http2.FlagDataEndStream)
	if code := st.admit(len(payload), len(data), ends); code != http2.ErrCodeNo {
		s.creditPassed(len(payload))
		if st == nil && header.StreamID <= s.lastReset {
			return nil
		}
		return http2.StreamError{StreamID: header.StreamID, Code: code}
	}
	st.credit(len(payload) - len(data))
	st.takeData(data, ends)
	if len(data) == 0 && !ends {
		return s.charge(&s.chatter)
	}
	s.chatter.earn(reward)
	return nil
}

// admit checks a DATA frame before any of it is passed on, so that a body can never
// be longer than the length that the next hop was told.
func (st *stream) admit(flowSize, dataSize int, ends bool) http2.ErrCode {
	switch {
	case st == nil || st.in.ended:
		return http2.ErrCodeStreamClosed
	case !st.receive.take(flowSize):
		return http2.ErrCodeFlowControl
	case !st.gotHead || st.bodyLeft >= 0 && (int64(dataSize) > st.bodyLeft || ends && int64(dataSize) < st.bodyLeft):
		return http2.ErrCodeProtocol
	case st.bodyLeft >= 0:
		st.bodyLeft -= int64(dataSize)
	}
	return http2.ErrCodeNo
}

func (st *stream) takeData(data []byte, ends bool) {
	st.in.ended = ends
	switch {
	case st.peer == nil || st.deliveredEnd || len(data) == 0:
		st.credit(len(data))
	case st.in.body.Len() == 0 && !st.peer.Full():
		st.peer.WriteBody(data)
		st.credit(len(data))
	default:
		st.in.body.Append(st.buffers(), data)
	}
	if ends {
		st.deliver()
	}
}

func (st *stream) takeTrailers(b *headerBlock) error {
	switch {
	case st.in.ended:
		return b.streamError(http2.ErrCodeStreamClosed)
	case !b.endsStream || b.malformed || b.tooLarge != nil || b.pseudo != (pseudoFields{}) || st.bodyLeft > 0:
		return b.streamError(http2.ErrCodeProtocol)
	}
	b.head.KeepTrailerFields()
	if st.in.ended, st.in.trailers = true, b.head.Fields; st.in.body.Len() > 0 {
		st.in.trailers = slices.Clone(st.in.trailers) // they will outlast the block
	}
	st.deliver()
	return nil
}

// deliver passes on what the peer has room for.
func (st *stream) deliver() {
	busy := st.hold()
	for st.in.body.Len() > 0 && !st.peer.Full() {
		piece := st.in.body.Piece(0)
		st.peer.WriteBody(piece)
		st.in.body.Consume(st.buffers(), len(piece))
		st.credit(len(piece))
	}
	if st.peer != nil && st.in.ended && st.in.body.Len() == 0 && !st.deliveredEnd {
		st.deliveredEnd = true
		st.peer.WriteEnd(st.in.trailers)
		if st.peer != nil && st.afterInput.Failed() && !st.out.ended {
			st.unlink().Reset(st.afterInput)
		}
	}
	st.letGo(busy)
}

// deliverHead starts the incoming message, or passes an interim response.
func (st *stream) deliverHead(h *message.Head) {
	busy := st.hold()
	st.deliveredEnd = st.gotHead && h.End
	if st.peer != nil {
		st.peer.WriteHead(h)
	}
	st.letGo(busy)
}

// Resume implements message.Stream.
func (st *stream) Resume() {
	if !st.deferred {
		st.deferred = true
		st.session.codec.loop.Defer(st)
	}
}

// Run implements loop.Task.
func (st *stream) Run() {
	if st.deferred = false; st.refused && !st.in.ended {
		st.drop(trailersTooLarge)
	} else {
		st.deliver()
	}
}
