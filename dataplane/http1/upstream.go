package http1

import (
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// Pool keeps an Upstream between requests.
type Pool interface {
	// Idle offers the connection for another request.
	Idle()
	// Gone says that it has closed.
	Gone()
}

// pooledFor is how long an idle connection is kept: just under the minute after
// which many servers close theirs.
const pooledFor = 55 * time.Second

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

// Connect takes over a socket whose connect is in progress, closing it on failure.
func (u *Upstream) Connect(c *Codec, fd int, pool Pool) error {
	u.codec, u.pool = c, pool
	if err := u.conn.OpenConnecting(c.loop, fd, u); err != nil {
		return err
	}
	u.conn.Timer.After(c.limits.ConnectTimeout)
	return nil
}

// Link starts an exchange on a new or idle connection.
func (u *Upstream) Link(peer message.Stream) {
	u.peer, u.writtenPrior = peer, u.conn.Written()
	u.response, u.heard, u.persistent = unanswered, false, true
	if u.reused {
		u.conn.Timer.Clear()
	}
}

// WriteHead implements message.Stream.
func (u *Upstream) WriteHead(h *message.Head) {
	u.sending, u.requestEnded = framingFor(h, chunked), h.End
	u.toHEAD, u.offered = h.Method == http.MethodHead, h.Upgrade
	u.conn.Commit(appendRequest(u.conn.Spare(encodedSize(h)), h, u.sending))
}

// WriteEnd implements message.Stream.
func (u *Upstream) WriteEnd(trailers []message.Field) {
	u.endBody(trailers)
	u.requestEnded = true
	if u.response == responded {
		// The backend answered early, and may not be reading any more.
		u.unlink()
		u.conn.Finish(u.codec.limits.SilenceTimeout, false)
	}
}

// Reset implements message.Stream.
func (u *Upstream) Reset(message.Failure) {
	u.unlink()
	if u.sending == untilClose {
		u.conn.Finish(u.codec.limits.SilenceTimeout, false) // a tunnel's last bytes still count
	} else {
		u.conn.Close()
	}
}

// Ready implements loop.Owner.
func (u *Upstream) Ready() {
	if u.conn.Connecting() {
		if u.conn.Broken() {
			u.fail(message.ConnectFailed)
		}
		return
	}
	u.resumePeer()
	for more := true; more && !u.conn.Finishing(); {
		more = u.step()
	}
}

// step does the next thing that the input allows, and reports whether more may follow.
func (u *Upstream) step() bool {
	switch {
	case u.peer == nil || u.response == responded:
		u.expectSilence()
		return false
	case u.reused && u.conn.Written() == u.writtenPrior:
		// Whatever comes before the request has left, such as a 408, is no answer to it.
		if u.spoke() || u.conn.ReadErr() != nil {
			u.fail(noResponse(message.StaleUnsent))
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
	if u.spoke() || u.conn.Broken() || u.conn.ReadErr() != nil && u.peer == nil {
		u.conn.Close()
	}
}

func (u *Upstream) spoke() bool { return len(u.conn.Input()) > 0 || u.conn.Read() }

func (u *Upstream) readResponse() bool {
	if u.heard && u.peer.Full() { // of interim responses
		return false
	}
	size, f := u.readSection()
	u.heard = u.heard || len(u.conn.Input()) > 0
	if size > 0 {
		f = u.relayHead(size)
	}
	switch {
	case f == nil:
		return size > 0
	case u.heard:
		u.fail(f.upstream)
	case u.reused:
		u.fail(noResponse(message.StaleMaybeSent))
	default:
		u.fail(noResponse(message.ByUpstream))
	}
	return false
}

func noResponse(cause message.Cause) message.Failure {
	return message.Failure{Status: http.StatusBadGateway, Reason: "the backend closed the connection without a response", Cause: cause}
}

func (u *Upstream) relayHead(size int) *fault {
	h := &u.codec.passing
	t, f := parseResponse(u.take(size, h), h, u.codec.limits.HeadFields, u.toHEAD)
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
	u.peer.WriteHead(h)
	if final && ended {
		u.endResponse()
	}
	return nil
}

// idleTime stays clear of the moment at which the backend says that it will
// close, since a request that crosses the close may not be safe to repeat.
func idleTime(hint time.Duration) time.Duration {
	if hint == 0 {
		return pooledFor
	}
	return min(pooledFor, max(hint-time.Second, hint/2))
}

func (u *Upstream) readBody() bool {
	trailers, f := u.relayBody()
	switch {
	case f != nil:
		u.fail(f.upstream)
		return false
	case u.body.state != bodyDone:
		return false
	}
	u.peer.WriteEnd(trailers)
	u.endResponse()
	return true
}

// endResponse follows the peer's hearing of the end, to which it may have
// answered with Reset.
func (u *Upstream) endResponse() {
	u.response = responded
	if u.peer == nil || !u.requestEnded {
		return
	}
	u.unlink()
	if !u.persistent || u.conn.Unsent() > 0 {
		u.conn.Finish(u.codec.limits.SilenceTimeout, false)
		return
	}
	u.reused = true
	u.conn.Timer.After(u.idleFor)
	u.pool.Idle()
}

func (u *Upstream) fail(failure message.Failure) {
	peer := u.unlink()
	u.conn.Close()
	peer.Reset(failure)
}

// Expire implements loop.Owner.
func (u *Upstream) Expire() {
	if u.conn.Connecting() {
		u.fail(message.ConnectTimedOut)
	} else if u.peer == nil {
		u.conn.Close()
	}
}

// Closed implements loop.Owner.
func (u *Upstream) Closed() {
	u.pool.Gone()
	if u.peer != nil {
		u.unlink().Reset(cutShort.upstream)
	}
}
