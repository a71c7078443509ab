package http1

import (
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// Pool keeps an Upstream between requests.
type Pool interface {
	// Idle offers the connection for another request.
	Idle()
	// Gone says that it has closed.
	Gone()
}

// Upstream drives a connection to a backend, one request at a time.
type Upstream struct {
	wire
	pool Pool

	response     responseState
	requestEnded bool
	toHEAD       bool
	offered      bool // the request offers an upgrade
	persistent   bool
	reused       bool
	heard        bool  // some of the response has come
	writtenPrior int64 // before this request
	idleFor      time.Duration
}

// Start takes over a new connection to a backend.
func (u *Upstream) Start(c *Codec, conn *loop.Conn, pool Pool) {
	u.codec, u.limits, u.Conn, u.pool = c, &c.limits, conn, pool
	conn.HandOver(u)
}

// Link starts an exchange on a new or idle connection.
func (u *Upstream) Link(peer message.Stream) {
	u.Peer, u.writtenPrior = peer, u.Conn.Written()
	u.response, u.heard, u.persistent = unanswered, false, true
	u.Conn.Timer.Clear()
}

// WriteHead implements message.Stream.
func (u *Upstream) WriteHead(h *message.Head) {
	u.sending, u.requestEnded = framingFor(h, chunked), h.End
	u.toHEAD, u.offered = h.Method == http.MethodHead, h.Upgrade
	u.Conn.Commit(appendRequest(u.Conn.Spare(encodedSize(h)), h, u.sending))
}

// WriteEnd implements message.Stream.
func (u *Upstream) WriteEnd(trailers []message.Field) {
	u.endBody(trailers)
	u.requestEnded = true
	if u.response == responded {
		// The backend answered early, and may not be reading any more.
		u.Unlink()
		u.Conn.Finish(false)
	}
}

// Reset implements message.Stream.
func (u *Upstream) Reset(message.Failure) {
	u.Unlink()
	if u.sending == untilClose {
		u.Conn.Finish(false) // a tunnel's last bytes still count
	} else {
		u.Conn.Close()
	}
}

// Ready implements loop.Owner.
func (u *Upstream) Ready() {
	u.ResumePeer()
	for more := true; more && !u.Conn.Finishing(); {
		more = u.step()
	}
}

// step does the next thing that the input allows, and reports whether more may follow.
func (u *Upstream) step() bool {
	switch {
	case u.Peer == nil || u.response == responded:
		u.expectSilence()
		return false
	case u.reused && u.Conn.Written() == u.writtenPrior:
		// Whatever comes before the request has left, such as a 408, is no answer to it.
		if u.spoke() || u.Conn.ReadErr() != nil {
			u.fail(message.NoResponse(message.StaleUnsent))
		}
		return false
	case u.response == unanswered:
		return u.readResponse()
	}
	return u.readBody()
}

// expectSilence closes a connection that owes nothing but has something to say.
// A backend that has half-closed may still be reading a request, though.
func (u *Upstream) expectSilence() {
	if u.spoke() || u.Conn.Broken() || u.Conn.ReadErr() != nil && u.Peer == nil {
		u.Conn.Close()
	}
}

func (u *Upstream) spoke() bool { return len(u.Conn.Input()) > 0 || u.Conn.Read() }

func (u *Upstream) readResponse() bool {
	if u.heard && u.Peer.Full() { // of interim responses
		return false
	}
	size, f := u.readSection()
	u.heard = u.heard || len(u.Conn.Input()) > 0
	if size > 0 {
		f = u.relayHead(size)
	}
	switch {
	case f == nil:
		return size > 0
	case u.heard:
		u.fail(f.FromBackend)
	case u.reused:
		u.fail(message.NoResponse(message.StaleMaybeSent))
	default:
		u.fail(message.NoResponse(message.ByUpstream))
	}
	return false
}

func (u *Upstream) relayHead(size int) *fault {
	h := &u.codec.passing
	t, f := parseResponse(u.take(size, h), h, u.limits.HeadFields, u.toHEAD)
	switch {
	case f != nil:
		return f
	case h.Upgrade && !u.offered:
		return badUpgrade
	case h.Upgrade:
		u.sending, u.requestEnded = untilClose, false
	}
	u.persistent = u.persistent && t.persistent
	final, ended := !h.Interim(), h.End
	if final {
		u.response, u.body, u.idleFor = responding, newBodyDecoder(t.framing, h.Length), idleTime(t.idleHint)
	}
	u.Peer.WriteHead(h)
	if final && ended {
		u.endResponse()
	}
	return nil
}

// idleTime stays clear of the moment at which the backend says that it will
// close, since a request that crosses the close may not be safe to repeat.
func idleTime(hint time.Duration) time.Duration {
	if hint == 0 {
		return link.PooledFor
	}
	return min(link.PooledFor, max(hint-time.Second, hint/2))
}

func (u *Upstream) readBody() bool {
	u.relayShortBody()
	trailers, f := u.relayBody()
	switch {
	case f != nil:
		u.fail(f.FromBackend)
		return false
	case u.body.state != bodyDone:
		return false
	}
	u.Peer.WriteEnd(trailers)
	u.endResponse()
	return true
}

// relayShortBody passes on a body that has all arrived without asking for room:
// it takes the same memory on either side, and frees the connection.
func (u *Upstream) relayShortBody() {
	const short = 16 << 10
	if in := u.Conn.Input(); u.body.state == inCounted && u.body.left <= int64(min(len(in), short)) {
		size := int(u.body.left)
		u.Peer.WriteBody(in[:size])
		u.Conn.Consume(size)
		u.body.skip(size)
	}
}

// endResponse follows the peer's hearing of the end, to which it may have
// answered with Reset.
func (u *Upstream) endResponse() {
	u.response = responded
	if u.Peer == nil || !u.requestEnded {
		return
	}
	u.Unlink()
	if !u.persistent || u.Conn.Unsent() > 0 {
		u.Conn.Finish(false)
		return
	}
	u.reused = true
	u.Conn.Timer.After(u.idleFor)
	u.pool.Idle()
}

func (u *Upstream) fail(failure message.Failure) {
	peer := u.Unlink()
	u.Conn.Close()
	peer.Reset(failure)
}

// Expire implements loop.Owner.
func (u *Upstream) Expire() { u.Conn.Close() }

// Closed implements loop.Owner.
func (u *Upstream) Closed() {
	u.pool.Gone()
	if u.Peer != nil {
		u.Unlink().Reset(message.CutShort.FromBackend)
	}
}

// Held implements loop.Holder.
func (u *Upstream) Held() int { return u.Conn.Weigh() }

// Unused reports that closing the connection would cost no request.
func (u *Upstream) Unused() bool { return u.Peer == nil }
