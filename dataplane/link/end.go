// Package link has what the codecs share as ends of a link between
// message.Streams, and Raw, the codec for bytes that are not HTTP.
package link

import (
	"math"
	"time"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

const (
	// DrainGrace is how long a draining connection waits for one more request,
	// which may already be on its way.
	DrainGrace = time.Second
	// PooledFor is how long an idle connection to a backend is kept: just under
	// the minute after which many servers close theirs.
	PooledFor = 55 * time.Second
	// MaxPiece is the most body that a codec passes on between two calls of Full.
	MaxPiece = 64 << 10
	// Burst is the most bulk that a backend is given at once on the fast path. A proxy may
	// start to splice, and so stop seeing redirected bytes, once its reads keep filling
	// its buffer: HAProxy's splice-auto does after three of 15 KiB.
	Burst = 44 << 10

	// Unbounded is the size of a body that ends with its connection.
	Unbounded = math.MaxInt64

	// spliceFrom is the amount from which a pipe beats a copy.
	spliceFrom = 32 << 10
)

// End is a connection that carries one link at a time.
type End struct {
	Conn    *loop.Conn
	Peer    message.Stream // nil unless linked
	stalled bool           // the peer awaits Resume
}

// Full implements message.Stream.
func (e *End) Full() bool {
	full := e.Conn.Full()
	e.stalled = e.stalled || full
	return full
}

// Carrier is the connection.
func (e *End) Carrier() *loop.Conn { return e.Conn }

// Resume implements message.Stream.
func (e *End) Resume() { e.Conn.Wake() }

// ResumePeer tells a peer that was refused if there is room again.
func (e *End) ResumePeer() {
	if e.stalled && !e.Conn.Full() {
		e.stalled = false
		if e.Peer != nil {
			e.Peer.Resume()
		}
	}
}

// Unlink ends the link, and returns the peer for one last call.
func (e *End) Unlink() message.Stream {
	peer := e.Peer
	e.Peer = nil
	return peer
}

// Input is the next piece of the connection's input.
func (e *End) Input() []byte {
	in := e.Conn.Input()
	return in[:min(len(in), MaxPiece)]
}

// Splice moves up to most bytes to a peer that is not Full, if that is possible
// and pays, and returns how many. After 0, read as usual.
func (e *End) Splice(most int64) int {
	if most < spliceFrom || most == Unbounded && !e.Conn.Bulky() || !e.Conn.Splices() || len(e.Conn.Input()) > 0 {
		return 0
	}
	sink, ok := e.Peer.(message.Splicer)
	if !ok || !sink.TakesPipes() {
		return 0
	}
	pipe := e.Conn.ReadPipe(most)
	if pipe == nil {
		return 0
	}
	n := pipe.Len()
	sink.WritePipe(pipe)
	return n
}

// Abandon implements loop.Abandoner.
func (e *End) Abandon() { e.Conn.Abandon() }
