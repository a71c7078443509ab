package http2

import (
	"math"
	"net/http"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

const (
	// clientWindow is the most request body that one client can make us hold.
	clientWindow = 4 << 20
	// maxBacklog is the unread output at which we stop reading from a client, or
	// giving streams to a backend.
	maxBacklog = 256 << 10

	// warningPatience is how long a GOAWAY may take to reach a client and be
	// acknowledged, behind whatever output is ahead of it.
	warningPatience = 3 * link.DrainGrace
	// stragglerGrace follows the acknowledgement. A client's reader can send that
	// ahead of a request to which another of its threads has given a stream.
	stragglerGrace = link.DrainGrace / 2
)

type drainState uint8

const (
	welcoming drainState = iota
	warned               // GOAWAY is sent, but requests may be crossing it
	heard                // the client has seen it
	leaving              // no new stream is served
)

// Downstream serves a client's connection.
type Downstream struct {
	session
	server message.Handler
	client message.Client
	drain  drainState
	active bool // the timer is for open streams

	headTimer  loop.Timer
	timedBlock int // the count of blocks when headTimer was set, plus one

	lingerTimer loop.Timer
	lingering   bool // the timer is set
}

// Serve takes over a client's connection after its Preface. The connection's timer
// has the first head's deadline.
func (c *Codec) Serve(conn *loop.Conn, client message.Client, limits *config.Limits, server message.Handler) *Downstream {
	d := &Downstream{server: server, client: client}
	d.serving, d.limits = true, limits
	d.headTimer.Init(c.loop, (*slowHead)(d))
	d.lingerTimer.Init(c.loop, (*lingerer)(d))
	d.start(c, conn, d, clientWindow, http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: uint32(limits.Streams)})
	conn.HandOver(d)
	return d
}

// Client describes the connection.
func (d *Downstream) Client() *message.Client { return &d.client }

// Limits are those that the connection began with.
func (d *Downstream) Limits() *config.Limits { return d.limits }

// Retire is Drain, as a GOAWAY cannot cost an idle client its next request.
func (d *Downstream) Retire() { d.Drain() }

// Drain has the connection close once its requests are done. The first GOAWAY
// refuses nothing; the second follows over a round trip later (RFC 9113, 6.8).
func (d *Downstream) Drain() {
	if d.drain == welcoming && !d.conn.Finishing() {
		d.drain = warned
		_ = d.framer.WriteGoAway(math.MaxInt32, http2.ErrCodeNo, nil)
		_ = d.framer.WritePing(false, [8]byte{})
		d.conn.Timer.After(warningPatience)
	}
}

func (d *Downstream) leave() {
	if d.drain != leaving {
		d.drain = leaving
		_ = d.framer.WriteGoAway(d.lastStream, http2.ErrCodeNo, nil)
		d.conn.Timer.After(d.limits.SilenceTimeout)
		d.conn.Wake()
	}
}

// Ready implements loop.Owner.
func (d *Downstream) Ready() {
	d.readFrames(func() bool { return d.conn.Unsent() < maxBacklog || !d.conn.Full() })
	if d.conn.Finishing() {
		return
	}
	d.pump()
	d.timeHead()
	switch {
	case d.codec.loop.Overgrown(): // frames may be left
		d.conn.Wake()
	case d.conn.Broken() || d.conn.ReadErr() != nil && d.conn.Unsent() < maxBacklog:
		// Unlike HTTP/1.1 there is no half-close, as the client must send window updates.
		d.conn.Finish(false)
		d.dropStreams(clientGone)
	case d.drain == leaving && len(d.streams) == 0:
		d.conn.Finish(true)
	}
}

// timeHead limits the time for a head that has begun and not ended.
func (d *Downstream) timeHead() {
	in := d.conn.Input()
	begun := d.block.head != nil || len(in) > 3 && http2.FrameType(in[3]) == http2.FrameHeaders
	if !begun || d.conn.Unsent() >= maxBacklog {
		d.timedBlock = 0
		d.headTimer.Clear()
	} else if d.timedBlock != d.blocks+1 {
		d.timedBlock = d.blocks + 1
		d.headTimer.After(d.limits.HeadTimeout)
	}
}

type slowHead Downstream

func (d *slowHead) Expire()  { d.abort(http2.ErrCodeEnhanceYourCalm, "head timeout exceeded") }
func (d *slowHead) Abandon() { d.conn.Abandon() }

// Refuse ends the connection, and says why.
func (d *Downstream) Refuse(failure message.Failure) {
	d.abort(http2.ErrCodeEnhanceYourCalm, failure.Reason)
}

func clientGone(*stream) message.Failure { return message.ClientGone }

func (d *Downstream) headers(_ *stream, b *headerBlock) error {
	switch id := b.streamID; {
	case id%2 == 0:
		return errProtocol
	case id <= d.lastReset:
		return nil
	case id <= d.lastStream:
		return http2.ConnectionError(http2.ErrCodeStreamClosed)
	case d.drain == leaving || len(d.streams) >= d.limits.Streams:
		d.lastStream = id
		return b.streamError(http2.ErrCodeRefusedStream)
	case !b.request(d.codec) && b.tooLarge == nil:
		d.lastStream = id
		return b.streamError(http2.ErrCodeProtocol)
	}
	d.startExchange(b)
	return nil
}

func (d *Downstream) startExchange(b *headerBlock) {
	st, h := d.newStream(), b.head
	st.open(b.streamID)
	st.request, b.head = h, nil
	st.gotHead, st.in.ended, st.bodyLeft, st.toHEAD = true, h.End, h.Length, h.Method == http.MethodHead
	if !d.active && d.drain == welcoming {
		d.active = true
		d.conn.Timer.After(d.limits.SilenceTimeout)
	}
	switch {
	case b.tooLarge != nil:
		d.refuse(st, b.tooLarge)
		d.leave()
	case h.Method == http.MethodConnect:
		d.refuse(st, message.NoConnect)
	default:
		st.peer = d.server.Open(st, &d.client)
		st.deliverHead(h)
	}
}

func (d *Downstream) refuse(st *stream, f *message.Fault) {
	busy := st.hold()
	d.server.Refuse(st, d.Client(), f.FromClient)
	st.letGo(busy)
}

func (d *Downstream) writeHead(st *stream, h *message.Head) {
	if !st.onWire {
		return
	}
	block := d.encoder.appendHead(d.encoder.appendField(d.newBlock(), ":status", h.Decimal(h.Status)), h)
	if h.Interim() {
		d.writeBlock(st.id, block, false)
		return
	}
	d.chatter.earn(reward)
	d.resets.earn(1)
	d.lingerIfRefused(st, h)
	st.sendHead(block, h, st.toHEAD)
}

func (d *Downstream) control(frame http2.Frame) {
	if ping, ok := frame.(*http2.PingFrame); ok && ping.IsAck() && d.drain == warned {
		d.drain = heard
		d.conn.Timer.After(stragglerGrace)
	}
}

func (*Downstream) failure(f *message.Fault) message.Failure { return f.FromClient }

func (*Downstream) abandoned(*stream, message.Failure) {}
func (*Downstream) wrote()                             {}
func (*Downstream) beforeFrame(int)                    {}
func (*Downstream) beforeLongBlock()                   {}

func (d *Downstream) streamClosed() {
	switch {
	case len(d.streams) > 0 || d.conn.Finishing():
	case d.drain == welcoming:
		d.active = false
		d.conn.Timer.After(d.limits.IdleTimeout)
	case d.drain == leaving:
		d.conn.Wake()
	}
}

// Expire implements loop.Owner. Exchanges keep their own time, but a response can
// outlast its exchange while it waits for a window.
func (d *Downstream) Expire() {
	if d.drain == warned || d.drain == heard || len(d.streams) == 0 {
		d.leave()
		return
	}
	silence := d.limits.SilenceTimeout
	d.conn.Timer.After(silence)
	for _, st := range d.streams {
		if st.out.ended && !st.sentEnd && d.codec.loop.Now()-st.lastMoved >= silence {
			d.resetStream(st.id, http2.ErrCodeCancel, message.CutShort)
		}
	}
}

// Closed implements loop.Owner.
func (d *Downstream) Closed() {
	defer d.server.Disconnected()
	d.headTimer.Release()
	d.lingerTimer.Release()
	d.release(clientGone)
}
