// Package http1 is the HTTP/1.1 codec (RFC 9112). Downstream serves a client's
// connection and Upstream drives one to a backend; both are message.Streams.
package http1

import (
	"io"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// Codec is what the HTTP/1.1 connections of one loop share.
type Codec struct {
	limits   config.Limits
	requests loop.FreeList[message.Head]
	// passing holds a response head or trailers for the length of one call.
	passing message.Head
}

// NewCodec returns the codec for a loop. The limits are for backends.
func NewCodec(limits config.Limits) *Codec { return &Codec{limits: limits} }

// Held implements loop.Holder, for what awaits reuse.
func (c *Codec) Held() int { return c.requests.Held() }

// Forget drops what awaits reuse.
func (c *Codec) Forget() { c.requests.Forget() }

// wire is the part of a connection that is the same on both sides: bodies.
type wire struct {
	link.End
	codec  *Codec
	limits *config.Limits

	scanner headScanner
	body    bodyDecoder
	sending framing
}

// WriteBody implements message.Stream.
func (w *wire) WriteBody(p []byte) {
	w.Conn.Serve()
	switch {
	case w.sending == noBody || len(p) == 0:
	case w.sending != chunked:
		w.Conn.Write(p)
	default:
		w.Conn.Commit(appendChunkSize(w.Conn.Spare(ownText), len(p)))
		w.Conn.Write(p)
		w.Conn.Commit(append(w.Conn.Spare(2), "\r\n"...))
	}
}

// TakesPipes implements message.Splicer.
func (w *wire) TakesPipes() bool { return w.sending != noBody && w.Conn.Splices() }

// WritePipe implements message.Splicer.
func (w *wire) WritePipe(p *loop.Pipe) {
	if w.sending != chunked {
		w.Conn.WritePipe(p)
		return
	}
	w.Conn.Commit(appendChunkSize(w.Conn.Spare(ownText), p.Len()))
	w.Conn.WritePipe(p)
	w.Conn.Commit(append(w.Conn.Spare(2), "\r\n"...))
}

// endBody closes the framing. Only the chunked one has a place for trailers.
func (w *wire) endBody(trailers []message.Field) {
	switch w.sending {
	case chunked:
		out := append(w.Conn.Spare(ownText+message.FieldsSize(trailers)), "0\r\n"...)
		w.Conn.Commit(append(appendFields(out, trailers), "\r\n"...))
	case untilClose:
		w.Conn.CloseWrite()
	}
}

// readSection waits for a whole head or trailers, and returns its size or 0.
func (w *wire) readSection() (int, *fault) {
	for {
		if size, f := w.scanner.scan(w.Conn.Input(), w.limits.HeadBytes); size > 0 || f != nil {
			return size, f
		}
		if !w.Conn.Read() {
			return 0, w.faultIfEnded()
		}
	}
}

// take moves a section from the input to the storage of h.
func (w *wire) take(size int, h *message.Head) string {
	h.Reset()
	text := h.Keep(w.Conn.Input()[:size])
	w.Conn.Consume(size)
	return text
}

func (w *wire) faultIfEnded() *fault {
	if w.Conn.ReadErr() != nil {
		return message.CutShort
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
		if w.Peer != nil && w.Peer.Full() {
			break
		}
		if n := w.Splice(w.body.opaque()); n > 0 {
			w.body.skip(n)
			continue
		}
		data, used, f := w.body.decode(w.Input())
		if f != nil {
			return nil, f
		}
		if used == 0 && !w.Conn.Read() {
			return nil, w.endOfInput()
		}
		if len(data) > 0 && w.Peer != nil {
			w.Peer.WriteBody(data)
		}
		w.Conn.Consume(used)
	}
	return nil, nil
}

func (w *wire) endOfInput() *fault {
	// Under TLS only close_notify ends a body (RFC 9112, 9.8). A WebSocket has an ending of its own.
	tunnel := w.sending == untilClose
	if w.body.state == inUntilClose && w.Conn.ReadErr() == io.EOF && (tunnel || !w.Conn.Truncated()) { //nolint:errorlint // never wrapped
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
	if f := parseTrailers(w.take(size, h), h, w.limits.HeadFields); f != nil {
		return nil, f
	}
	w.body.state = bodyDone
	return h.Fields, nil
}
