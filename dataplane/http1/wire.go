// Package http1 is the HTTP/1.1 codec (RFC 9112). Downstream serves a client's
// connection and Upstream drives one to a backend; both are message.Streams.
package http1

import (
	"io"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// Codec is what the HTTP/1.1 connections of one loop share.
type Codec struct {
	loop     *loop.Loop
	limits   config.Limits
	requests loop.FreeList[message.Head]
	// passing holds a response head or trailers for the length of one call.
	passing message.Head
}

// NewCodec returns the codec for a loop.
func NewCodec(l *loop.Loop, limits config.Limits) *Codec { return &Codec{loop: l, limits: limits} }

// wire is the part of a connection that is the same on both sides: bodies and
// backpressure.
type wire struct {
	conn  loop.Conn
	codec *Codec
	peer  message.Stream // nil unless linked

	scanner headScanner
	body    bodyDecoder
	sending framing
	stalled bool // the peer awaits Resume
}

// Conn returns the connection's socket.
func (w *wire) Conn() *loop.Conn { return &w.conn }

// WriteBody implements message.Stream.
func (w *wire) WriteBody(p []byte) {
	switch {
	case w.sending == noBody || len(p) == 0:
	case w.sending != chunked:
		w.conn.Write(p)
	default:
		w.conn.Commit(appendChunkSize(w.conn.Spare(ownText), len(p)))
		w.conn.Write(p)
		w.conn.Commit(append(w.conn.Spare(2), "\r\n"...))
	}
}

// endBody closes the framing. Only the chunked one has a place for trailers.
func (w *wire) endBody(trailers []message.Field) {
	switch w.sending {
	case chunked:
		out := append(w.conn.Spare(ownText+fieldsSize(trailers)), "0\r\n"...)
		w.conn.Commit(append(appendFields(out, trailers), "\r\n"...))
	case untilClose:
		w.conn.CloseWrite()
	}
}

// Full implements message.Stream.
func (w *wire) Full() bool {
	full := w.conn.Full()
	w.stalled = w.stalled || full
	return full
}

// Resume implements message.Stream.
func (w *wire) Resume() { w.conn.Wake() }

func (w *wire) resumePeer() {
	if w.stalled && !w.conn.Full() {
		w.stalled = false
		if w.peer != nil {
			w.peer.Resume()
		}
	}
}

// unlink ends the link, and returns the peer for one last call.
func (w *wire) unlink() message.Stream {
	peer := w.peer
	w.peer = nil
	return peer
}

// readSection waits for a whole head or trailers, and returns its size or 0.
func (w *wire) readSection() (int, *fault) {
	for {
		if size, f := w.scanner.scan(w.conn.Input(), w.codec.limits.HeadBytes); size > 0 || f != nil {
			return size, f
		}
		if !w.conn.Read() {
			return 0, w.faultIfEnded()
		}
	}
}

// take moves a section from the input to the storage of h.
func (w *wire) take(size int, h *message.Head) string {
	h.Reset()
	text := h.Keep(w.conn.Input()[:size])
	w.conn.Consume(size)
	return text
}

func (w *wire) faultIfEnded() *fault {
	if w.conn.ReadErr() != nil {
		return cutShort
	}
	return nil
}

// relayBody passes what it can of the incoming body to the peer, or discards it
// if there is none. The body is complete once w.body.state is bodyDone.
func (w *wire) relayBody() (trailers []message.Field, f *fault) {
	for w.body.state != bodyDone {
		if w.body.state == atTrailers {
			return w.readTrailers()
		}
		if w.peer != nil && w.peer.Full() {
			break
		}
		data, used, f := w.body.decode(w.conn.Input())
		if f != nil {
			return nil, f
		}
		if used == 0 && !w.conn.Read() {
			return nil, w.endOfInput()
		}
		if len(data) > 0 && w.peer != nil {
			w.peer.WriteBody(data)
		}
		w.conn.Consume(used)
	}
	return nil, nil
}

func (w *wire) endOfInput() *fault {
	if w.body.state == inUntilClose && w.conn.ReadErr() == io.EOF { //nolint:errorlint // never wrapped
		w.body.state = bodyDone
		return nil
	}
	return w.faultIfEnded()
}

func (w *wire) readTrailers() ([]message.Field, *fault) {
	size, f := w.readSection()
	if size == 0 {
		return nil, f
	}
	h := &w.codec.passing
	if f := parseTrailers(w.take(size, h), h, w.codec.limits.HeadFields); f != nil {
		return nil, f
	}
	w.body.state = bodyDone
	return h.Fields, nil
}
