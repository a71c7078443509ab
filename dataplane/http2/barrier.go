package http2

import (
	"math"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/link"
)

// barrierEvery is how much is sent on the fast path between two barriers. With a
// frame on top it is well within the window, so the next is always in reach.
const barrierEvery = 24 << 10

// bulkFrame is the least that leaves the fast path, rather than go past link.Burst.
// Smaller frames wait for the window, so that many small requests do not lose it.
const bulkFrame = 4 << 10

// A barrier is an empty SETTINGS frame. Its acknowledgement shows that the backend
// has dealt with all that came before. A PING would do the same, but gRPC servers
// hang up on a client that sends many.
//
// Only one is on the wire at a time, as Go's server acknowledges several with one frame.
type barrier struct {
	end        int64 // its position in the output
	lastStream uint32
}

// barriers track how far a backend has read.
type barriers struct {
	pending []barrier // the first is on the wire, or soon will be
	last    barrier   // queued
	passed  barrier

	window  int64 // the most that may be unread, while on the fast path
	leaveAt int64 // where to leave it
}

// holdsBack stops a body at what the exchange can replay, until it is certain that
// the stream did not cross a GOAWAY.
func (u *Upstream) holdsBack(st *stream) bool {
	if st.bodySent < link.MaxPiece || st.gotHead || st.id <= u.passed.lastStream {
		return false
	}
	if len(u.pending) == 0 {
		u.sendBarrier()
	}
	return true
}

func (u *Upstream) position() int64 { return u.conn.Written() + int64(u.conn.Unsent()) }

func (u *Upstream) wrote() {
	if u.window > 0 && u.leaveAt == 0 && u.position()-u.last.end >= barrierEvery {
		u.sendBarrier()
	}
}

// beforeLongBlock leaves the fast path, as no barrier may interrupt a header block.
func (u *Upstream) beforeLongBlock() { u.leaveFastPath() }

func (u *Upstream) beforeFrame(size int) {
	if size >= bulkFrame && u.position()+int64(size)-u.passed.end > link.Burst {
		u.leaveFastPath()
	}
}

// leaveFastPath holds back what follows, until the backend has read what came before.
func (u *Upstream) leaveFastPath() {
	if u.window > 0 && u.leaveAt == 0 {
		u.leaveAt = u.position() + frameHeaderSize
		u.sendBarrier()
	}
}

func (u *Upstream) sendBarrier() {
	u.writeFrame(http2.FrameSettings, 0, 0, nil)
	u.last = barrier{u.position(), u.lastStream}
	u.pending = append(u.pending, u.last)
	u.limitOutput()
}

func (u *Upstream) passBarrier() {
	if len(u.pending) == 0 || u.window > 0 && u.pending[0].end > u.conn.Written() {
		return // not an answer to anything that we sent
	}
	u.passed, u.doubted = u.pending[0], false
	u.pending = u.pending[:copy(u.pending, u.pending[1:])]
	if u.window > 0 {
		u.pool.Delivered(u.passed.end)
	}
	if u.window > 0 && u.passed.end == u.leaveAt {
		u.window = 0
		u.pool.LeaveFastPath()
	}
	u.limitOutput()
}

func (u *Upstream) limitOutput() {
	limit := int64(math.MaxInt64)
	if u.window > 0 {
		limit = u.passed.end + u.window
	}
	if u.window > 0 && u.leaveAt > 0 {
		limit = min(limit, u.leaveAt)
	}
	if len(u.pending) > 1 {
		limit = min(limit, u.pending[1].end-frameHeaderSize)
	}
	u.conn.LimitOutput(limit)
}
