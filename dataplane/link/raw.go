package link

import (
	"errors"
	"io"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// Raw is a message.Stream over a connection whose bytes are all body. It serves
// either side of a TCP or TLS route. An end is a half-close, and a reset is passed
// on as one, after the bytes that came before it.
type Raw struct {
	End
	// OnClose, if set, is called when the connection has closed.
	OnClose func()

	readEnded, writeEnded bool
}

// NewRaw takes over a connection. Set Peer before the turn goes on.
func NewRaw(conn *loop.Conn) *Raw {
	r := &Raw{End: End{Conn: conn}}
	conn.Timer.Clear()
	conn.HandOver(r)
	return r
}

// WriteHead implements message.Stream.
func (r *Raw) WriteHead(*message.Head) {}

// WriteBody implements message.Stream.
func (r *Raw) WriteBody(p []byte) {
	r.Conn.Serve()
	r.Conn.Write(p)
}

// TakesPipes implements message.Splicer.
func (r *Raw) TakesPipes() bool { return r.Conn.Splices() }

// WritePipe implements message.Splicer.
func (r *Raw) WritePipe(p *loop.Pipe) { r.Conn.WritePipe(p) }

// WriteEnd implements message.Stream.
func (r *Raw) WriteEnd([]message.Field) {
	r.writeEnded = true
	r.Conn.CloseWrite()
	r.finishIfDone()
}

// Reset implements message.Stream.
func (r *Raw) Reset(message.Failure) {
	r.Unlink()
	r.Conn.Cut()
}

func (r *Raw) finishIfDone() {
	if r.readEnded && r.writeEnded {
		r.Unlink()
		r.Conn.Finish(false)
	}
}

// Ready implements loop.Owner.
func (r *Raw) Ready() {
	r.ResumePeer()
	for r.Peer != nil && !r.readEnded && !r.Peer.Full() && r.relay() {
		continue
	}
	if r.readEnded && r.Conn.Broken() {
		r.Conn.Close()
	}
}

// relay passes on one piece or the end, and reports whether more may follow.
func (r *Raw) relay() bool {
	if in := r.Input(); len(in) > 0 {
		r.Peer.WriteBody(in)
		r.Conn.Consume(len(in))
		return true
	}
	if r.Splice(Unbounded) > 0 || r.Conn.Read() {
		return true
	}
	if err := r.Conn.ReadErr(); errors.Is(err, io.EOF) {
		r.readEnded = true
		r.Peer.WriteEnd(nil)
		r.finishIfDone()
	} else if err != nil {
		r.Conn.Abort()
	}
	return false
}

// Expire implements loop.Owner. The exchange keeps the time.
func (r *Raw) Expire() {}

// Closed implements loop.Owner.
func (r *Raw) Closed() {
	if r.OnClose != nil {
		defer r.OnClose()
	}
	if r.Peer != nil {
		r.Unlink().Reset(message.CutShort.FromBackend)
	}
}

// Held implements loop.Holder.
func (r *Raw) Held() int { return r.Conn.Weigh() + loop.HeldBy(r.Peer) }
