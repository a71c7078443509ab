package http2

import (
	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/message"
)

// WriteHead implements message.Stream.
func (st *stream) WriteHead(h *message.Head) {
	st.session.role.writeHead(st, h)
	st.settle()
}

// sendHead writes the encoded block that starts a message.
func (st *stream) sendHead(block []byte, h *message.Head, bodiless bool) {
	st.wroteHead, st.out.ended, st.sentEnd = true, h.End, h.End || bodiless
	if !h.MayTrail {
		st.unsent = h.Length
	}
	st.session.conn.Serve()
	st.session.writeBlock(st.id, block, st.sentEnd)
}

// WriteBody implements message.Stream.
func (st *stream) WriteBody(p []byte) {
	if !st.onWire || st.sentEnd {
		return
	}
	st.bodySent += int64(len(p))
	if st.out.body.Len() == 0 {
		p = p[st.sendData(p):]
	}
	if len(p) > 0 {
		st.out.body.Append(st.buffers(), p)
		st.await()
	}
}

// WriteEnd implements message.Stream.
func (st *stream) WriteEnd(trailers []message.Field) {
	st.out.ended, st.lastMoved = true, st.session.codec.loop.Now()
	if client, ok := st.session.role.(*Upstream); ok && st.onWire && client.refuses(trailers) {
		st.reset(http2.ErrCodeCancel)
		st.refused = true
		st.Resume() // to tell the peer, which we may not call now
	} else if st.out.body.Len() == 0 {
		st.sendEnd(trailers)
	} else {
		st.out.trailers = message.CloneFields(trailers)
	}
	st.settle()
}

// Full implements message.Stream.
func (st *stream) Full() bool {
	if !st.blocked() {
		return false
	}
	st.stalled = true
	st.await()
	return true
}

func (st *stream) blocked() bool {
	if !st.onWire {
		return false
	}
	client, _ := st.session.role.(*Upstream)
	return st.out.body.Len() > 0 || st.session.conn.Full() || client != nil && client.holdsBack(st)
}

func (st *stream) await() {
	if !st.queued {
		st.queued = true
		st.session.waiting = append(st.session.waiting, st)
	}
}

// sendData writes as much of p as the windows allow, and returns how much.
func (st *stream) sendData(p []byte) (sent int) {
	s := st.session
	for {
		n := min(len(p)-sent, st.sendWindow, s.sendWindow-st.leftToOthers(), maxFrameSize)
		if n <= 0 {
			return sent
		}
		s.role.beforeFrame(n)
		st.sendWindow, s.sendWindow, st.lastMoved = st.sendWindow-n, s.sendWindow-n, s.codec.loop.Now()
		if st.unsent > 0 {
			st.unsent -= int64(n)
			st.sentEnd = st.unsent == 0
		}
		s.writeFrame(http2.FrameData, flagIf(st.sentEnd, http2.FlagDataEndStream), st.id, p[sent:sent+n])
		s.chatter.earn(reward)
		s.conn.Serve()
		s.role.wrote()
		sent += n
	}
}

// reserve is the end of a backend's connection window, which long uploads leave alone.
func (s *session) reserve() int { return min(s.widestWindow/8, link.MaxPiece) }

// leftToOthers keeps an upload that its handler does not read from blocking the
// small requests beside it.
func (st *stream) leftToOthers() int {
	if s := st.session; !s.serving && st.bodySent > link.MaxPiece && len(s.streams) > 1 {
		return s.reserve()
	}
	return 0
}

func (st *stream) sendEnd(trailers []message.Field) {
	s := st.session
	if !st.onWire || st.sentEnd {
		return
	}
	st.sentEnd = true
	if len(trailers) == 0 {
		s.writeFrame(http2.FrameData, http2.FlagDataEndStream, st.id, nil)
		s.role.wrote()
		return
	}
	s.writeBlock(st.id, s.encoder.appendFields(s.newBlock(), trailers), true)
}

// pump gives the waiting streams the room that there now is. The first in line
// goes to the back, so that one that is always hungry starves no other.
func (s *session) pump() {
	if len(s.waiting) == 0 {
		return
	}
	line := s.waiting
	first := line[0]
	line[copy(line, line[1:])] = first
	s.waiting = line[:0] // each can only join again behind where it stood
	for _, st := range line {
		st.queued = false
		st.flush()
	}
	clear(line[len(s.waiting):])
}

func (st *stream) flush() {
	for st.out.body.Len() > 0 && !st.session.conn.Full() {
		n := st.sendData(st.out.body.Piece(0))
		if n == 0 {
			break
		}
		st.out.body.Consume(st.buffers(), n)
	}
	if st.out.body.Len() == 0 && st.out.ended {
		st.sendEnd(st.out.trailers)
	}
	switch {
	case st.out.body.Len() > 0 || st.stalled && st.blocked():
		st.await()
	case st.stalled && st.peer != nil:
		st.stalled = false
		st.peer.Resume()
	}
	st.settle()
}

// newBlock must be followed by writeBlock, as the encoder's table is then ahead of the peer's.
func (s *session) newBlock() []byte {
	s.conn.BeginEdit()
	return s.encoder.startBlock(s.codec.block[:0])
}

func (s *session) writeBlock(id uint32, block []byte, endsStream bool) {
	if s.codec.block = block; len(block) > maxFrameSize {
		s.role.beforeLongBlock()
	}
	s.role.beforeFrame(len(block))
	kind, flags := http2.FrameHeaders, flagIf(endsStream, http2.FlagHeadersEndStream)
	for ; len(block) > maxFrameSize; kind, flags = http2.FrameContinuation, 0 {
		s.writeFrame(kind, flags, id, block[:maxFrameSize])
		block = block[maxFrameSize:]
	}
	s.writeFrame(kind, flags|http2.FlagHeadersEndHeaders, id, block)
	s.conn.EndEdit()
	s.role.wrote()
}

func (s *session) writeFrame(kind http2.FrameType, flags http2.Flags, id uint32, payload []byte) {
	size := len(payload)
	frame := append(s.conn.Spare(frameHeaderSize+size), byte(size>>16), byte(size>>8), byte(size),
		byte(kind), byte(flags), byte(id>>24), byte(id>>16), byte(id>>8), byte(id))
	s.conn.Commit(append(frame, payload...))
}

func flagIf(condition bool, flag http2.Flags) http2.Flags {
	if condition {
		return flag
	}
	return 0
}
