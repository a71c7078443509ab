package http2

import (
	"math"
	"net/http"
	"time"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

const (
	// maxStreams spreads load over connections even if a backend has no limit.
	maxStreams    = 256
	backendWindow = 16 << 20
	// freeInterims pass even to a client that is not reading. No window holds them back.
	freeInterims = 8
	// doubtAfter is how long a cancelled request may have waited, in total silence,
	// before we ask whether the backend is there at all.
	doubtAfter = time.Second
)

// Pool keeps an Upstream.
type Pool interface {
	// Greeted says that the backend's settings have come, and streams may start.
	Greeted()
	// Delivered says that the backend has read so many bytes in all.
	Delivered(total int64)
	// LeaveFastPath asks to go on by TCP. All that was written is Delivered.
	LeaveFastPath()
	// Gone says that the connection has closed.
	Gone()
}

// Upstream drives a connection to a backend.
type Upstream struct {
	session
	barriers
	// Alone says that the connection is given one request at a time.
	Alone bool

	pool   Pool
	scheme string

	limit    int // of streams at once; zero until greeted
	closing  bool
	doubted  bool // until a barrier passes
	answered bool // some request has had a response
}

// Start takes over a new connection to a backend. Its timer has the deadline for
// the backend's settings. A window other than zero is the fast path's: no more than
// that is ever written and not Delivered.
func (u *Upstream) Start(c *Codec, conn *loop.Conn, pool Pool, window int) {
	u.pool, u.limits, u.scheme = pool, &c.limits, "http"
	if conn.TLS() != nil {
		u.scheme = "https"
	}
	conn.Write([]byte(Preface))
	u.window, u.pending = int64(window), []barrier{{end: int64(len(Preface))}} // our settings serve as one
	u.start(c, conn, u, backendWindow, http2.Setting{ID: http2.SettingEnablePush})
	u.limitOutput()
	conn.HandOver(u)
}

// Limit is how many streams the backend allows at once.
func (u *Upstream) Limit() int { return u.limit }

// Streams is how many are open.
func (u *Upstream) Streams() int { return len(u.streams) }

// HasRoom reports whether Link may be called. A connection that is clogged has none,
// as a new one would serve better.
func (u *Upstream) HasRoom() bool {
	clogged := u.doubted || u.sendWindow <= u.reserve() || u.conn.Unsent() >= maxBacklog
	return len(u.streams) < u.limit && !clogged && !u.Closing()
}

func (u *Upstream) abandoned(st *stream, failure message.Failure) {
	waited := failure.Status == http.StatusGatewayTimeout || u.codec.loop.Now()-st.opened >= doubtAfter
	if waited && u.heardAt <= st.opened {
		if u.doubted = true; len(u.pending) == 0 {
			u.sendBarrier()
		}
	}
}

// Closing reports that the connection will never take another stream.
func (u *Upstream) Closing() bool {
	return u.closing || u.conn.Finishing() || u.lastStream >= math.MaxInt32-2
}

// Link starts an exchange, whose head must be written at once.
func (u *Upstream) Link(peer message.Stream) message.Stream {
	st := u.newStream()
	st.peer, st.writtenPrior = peer, u.conn.Written()
	st.open((u.lastStream + 1) | 1)
	u.conn.Timer.Clear()
	return st
}

var trailersTooLarge = message.Failure{
	Status: http.StatusRequestHeaderFieldsTooLarge, Reason: "size limit exceeded for trailers that no Trailer field announced",
}

// refuses reports that trailers could cost other clients their requests.
func (u *Upstream) refuses(trailers []message.Field) bool {
	return !u.Alone && message.Unusual(len(trailers), message.FieldsSize(trailers))
}

// Drain has the connection close once its streams are done.
func (u *Upstream) Drain() {
	u.closing = true
	u.conn.Wake()
}

// Ready implements loop.Owner.
func (u *Upstream) Ready() {
	u.readFrames(func() bool { return true })
	switch {
	case u.conn.Finishing():
	case u.codec.loop.Overgrown(): // frames may be left
		u.conn.Wake()
	case u.conn.ReadErr() != nil:
		u.conn.Close()
	case u.Closing() && len(u.streams) == 0:
		_ = u.framer.WriteGoAway(0, http2.ErrCodeNo, nil)
		u.conn.Finish(false)
	default:
		u.pump()
	}
}

func (u *Upstream) writeHead(st *stream, h *message.Head) {
	e := &u.encoder
	block := e.appendField(e.appendField(u.newBlock(), ":method", h.Method), ":scheme", u.scheme)
	path := h.Path
	if h.Query != "" {
		path = h.Join(path, h.Query)
	}
	block = e.appendHead(e.appendField(e.appendField(block, ":authority", h.Host), ":path", path), h)
	if h.AcceptsTrailers {
		block = e.appendField(block, "te", "trailers")
	}
	st.toHEAD = h.Method == http.MethodHead
	st.sendHead(block, h, false)
}

func (u *Upstream) headers(st *stream, b *headerBlock) error {
	h := b.head
	switch {
	case u.isIdle(b.streamID):
		return errProtocol
	case st == nil:
		return nil
	case b.tooLarge != nil:
		u.resetStream(st.id, http2.ErrCodeCancel, b.tooLarge)
		return nil
	case !b.response():
		return b.streamError(http2.ErrCodeProtocol)
	case h.Interim():
		if st.interims++; st.interims <= freeInterims || !st.peer.Full() {
			h.Length = message.UnknownLength
			st.deliverHead(h)
		}
		return nil
	case h.Status == http.StatusNoContent:
		h.End, h.Length = true, message.UnknownLength
	case h.Status == http.StatusNotModified || st.toHEAD:
		h.End = true
	case h.End && h.Length > 0:
		return b.streamError(http2.ErrCodeProtocol)
	default:
		st.bodyLeft = h.Length
	}
	u.answered, st.gotHead, st.in.ended = true, true, b.endsStream
	u.chatter.earn(2 * reward)
	st.deliverHead(h)
	return nil
}

func (u *Upstream) control(frame http2.Frame) {
	switch f := frame.(type) {
	case *http2.SettingsFrame:
		if f.IsAck() {
			u.passBarrier()
		} else {
			u.readLimit(f)
		}
	case *http2.GoAwayFrame:
		u.closing = true
		u.dropStreams(func(st *stream) (failure message.Failure) {
			if st.id > f.LastStreamID {
				failure = backendReset(http2.ErrCodeRefusedStream, st.gotHead)
				failure.Suspect = f.ErrCode != http2.ErrCodeNo
			}
			return failure
		})
	}
}

func (u *Upstream) readLimit(f *http2.SettingsFrame) {
	first := u.limit == 0 && !u.closing
	if limit, ok := f.Value(http2.SettingMaxConcurrentStreams); ok {
		u.limit = int(min(limit, maxStreams))
	} else if first {
		u.limit = maxStreams
	}
	if u.limit == 0 {
		u.closing = true
	} else if first {
		u.streamClosed()
		u.pool.Greeted()
	}
}

func (*Upstream) failure(f *message.Fault) message.Failure { return f.FromBackend }

func (u *Upstream) streamClosed() {
	if len(u.streams) == 1 && len(u.waiting) > 0 {
		u.conn.Wake() // the one that is left may use the reserve
	}
	if len(u.streams) == 0 && !u.conn.Finishing() {
		if u.conn.Timer.After(link.PooledFor); u.Closing() {
			u.conn.Wake()
		}
	}
}

// Expire implements loop.Owner.
func (u *Upstream) Expire() { u.Drain() }

// Closed implements loop.Owner.
func (u *Upstream) Closed() {
	u.pool.Gone()
	u.release(func(st *stream) message.Failure {
		switch {
		case st.gotHead:
			return message.CutShort.FromBackend
		case st.writtenPrior == u.conn.Written():
			return message.NoResponse(message.StaleUnsent)
		case u.answered:
			return message.NoResponse(message.StaleMaybeSent)
		}
		return message.NoResponse(message.ByUpstream)
	})
}
