package http1

import (
	"bytes"
	"net/http"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

type responseState uint8

const (
	unanswered responseState = iota
	responding
	responded
)

// Downstream serves a client's connection, one request at a time.
type Downstream struct {
	wire
	server  message.Handler
	client  message.Client
	request *message.Head // nil between requests

	response    responseState
	http10      bool
	toHEAD      bool
	tunnel      bool
	lastRequest bool  // the client said so
	closing     bool  // no request follows this one, for any reason
	withheld    bool  // the client awaits a 100 before it sends the body
	awaitsHead  bool  // the head timeout is running
	served      bool  // a head has arrived
	retiring    bool  // the next response is the last
	draining    bool  // and we wait only briefly for its request
	delivering  bool  // output was on its way when a grace last ran out
	graces      uint8 // that have run out
}

// Serve takes over a client's connection, whose timer has the first head's deadline.
func (c *Codec) Serve(conn *loop.Conn, client message.Client, limits *config.Limits, server message.Handler) *Downstream {
	d := &Downstream{wire: wire{End: link.End{Conn: conn}, codec: c, limits: limits}, server: server, client: client, awaitsHead: true}
	conn.HandOver(d)
	return d
}

// Client describes the connection.
func (d *Downstream) Client() *message.Client { return &d.client }

// Limits are those that the connection began with.
func (d *Downstream) Limits() *config.Limits { return d.limits }

// Retire makes the next response the last, however long its request takes to come.
func (d *Downstream) Retire() { d.retiring = true }

// Drain has the connection close after its current or imminent request.
func (d *Downstream) Drain() {
	if !d.draining && d.request == nil && len(d.Conn.Input()) == 0 && !d.Conn.Finishing() {
		d.awaitsHead = false
		d.Conn.Timer.After(link.DrainGrace)
	}
	d.retiring, d.draining = true, true
}

// Ready implements loop.Owner.
func (d *Downstream) Ready() {
	d.ResumePeer()
	for more := true; more && !d.Conn.Finishing(); {
		more = d.step()
	}
	// A FIN alone does not abandon a request, as a client may half-close and wait.
	// A broken tunnel first passes on what it had received.
	if d.Conn.Broken() && (!d.tunnel || d.body.state == bodyDone || d.Peer == nil) {
		d.Conn.Close()
	}
}

// step does the next thing that the input allows, and reports whether more may follow.
func (d *Downstream) step() bool {
	switch {
	case d.request == nil:
		return !d.Conn.Broken() && d.readRequest()
	case d.body.state != bodyDone:
		return d.readBody()
	}
	return false
}

func (d *Downstream) readRequest() bool {
	if d.Conn.Full() || !d.awaitRequest() {
		return false
	}
	size, f := 0, badStartLine // at once for TLS and the like, which has no blank line to wait for
	if message.Span(string(d.Conn.Input()[:1]), message.TokenByte) == 1 {
		size, f = d.readSection()
	}
	if size > 0 && !d.served && !mightBeHTTP(d.Conn.Input()) {
		d.Conn.Finish(true) // it could be a bad HTTP/2 preface, for which a 400 means nothing (RFC 9113, 3.4)
		return false
	}
	if size > 0 {
		d.served = true
		f = d.startExchange(size)
	} else if f == nil && !d.awaitsHead {
		d.startHeadTimeout()
	}
	if f != nil {
		d.toHEAD = d.toHEAD || size == 0 && bytes.HasPrefix(d.Conn.Input(), []byte("HEAD "))
		d.Fail(f.FromClient)
	}
	return size > 0
}

// mightBeHTTP looks for the slash that every version's request line has.
func mightBeHTTP(in []byte) bool { return bytes.IndexByte(in[:bytes.IndexByte(in, '\n')], '/') >= 0 }

// awaitRequest reports whether a request has begun. It skips the empty lines that
// some clients send after a body.
func (d *Downstream) awaitRequest() bool {
	for {
		in, blank := d.Conn.Input(), 0
		for blank < len(in) && (in[blank] == '\r' || in[blank] == '\n') {
			blank++
		}
		if blank > 0 {
			d.Conn.Consume(blank)
		}
		if blank < len(in) {
			return true
		}
		if !d.Conn.Read() {
			if d.Conn.ReadErr() != nil {
				d.Conn.Finish(false)
			}
			return false
		}
	}
}

func (d *Downstream) startHeadTimeout() {
	d.awaitsHead = true
	d.Conn.Timer.After(d.limits.HeadTimeout)
}

func (d *Downstream) startExchange(size int) *fault {
	h := d.codec.requests.Get()
	d.request = h
	t, f := parseRequest(d.take(size, h), h, d.limits.HeadFields)
	d.toHEAD = h.Method == http.MethodHead
	d.Conn.Loop().Grow(size + len(h.Fields)*message.FieldWeight)
	if f != nil {
		return f
	}
	d.http10, d.lastRequest, d.closing = t.http10, !t.persistent, !t.persistent
	d.withheld = t.expectsContinue && !h.End
	d.body = newBodyDecoder(t.framing, h.Length)
	d.Conn.Timer.Clear() // the exchange keeps the time from here
	d.awaitsHead = false
	d.Peer = d.server.Open(d, &d.client)
	d.Peer.WriteHead(h)
	return nil
}

func (d *Downstream) readBody() bool {
	trailers, f := d.relayBody()
	switch {
	case f != nil:
		d.Fail(f.FromClient)
		return false
	case d.body.state != bodyDone:
		return false
	}
	if d.Peer != nil {
		d.Peer.WriteEnd(trailers)
	}
	d.completeIfDone()
	return true
}

// completeIfDone moves on to the next request once both messages have ended.
func (d *Downstream) completeIfDone() {
	if d.response != responded || d.body.state != bodyDone {
		return
	}
	d.Unlink()
	if d.closing {
		d.Conn.Finish(!d.lastRequest)
		return
	}
	d.releaseRequest()
	d.response, d.toHEAD = unanswered, false
	if d.draining {
		d.Conn.Timer.After(link.DrainGrace)
	} else {
		d.Conn.Timer.After(d.limits.IdleTimeout)
	}
	if d.Conn.Pending() {
		d.Conn.Wake()
	}
}

func (d *Downstream) releaseRequest() {
	if d.request != nil {
		d.codec.requests.Put(d.request)
		d.request = nil
	}
}

// Fail ends the connection, with an answer if it is not too late for one.
func (d *Downstream) Fail(failure message.Failure) {
	if d.Conn.Broken() {
		d.Conn.Close()
		return
	}
	if d.Peer != nil {
		d.Unlink().Reset(failure)
	}
	if d.response != unanswered {
		d.cut()
		return
	}
	d.closing, d.lastRequest, d.body = true, false, bodyDecoder{}
	d.server.Refuse(d, d.Client(), failure)
}

// Expire implements loop.Owner.
func (d *Downstream) Expire() {
	switch {
	case d.request == nil && d.awaitsHead && len(d.Conn.Input()) > 0:
		d.Fail(headTooSlow.FromClient)
	case d.request == nil && d.draining && !d.awaitsHead && d.Conn.Pending():
		d.startHeadTimeout() // a request came in the turn in which the grace ended
	case d.request == nil && d.draining && d.extendsGrace():
		d.Conn.Timer.After(link.DrainGrace)
	default:
		d.Conn.Finish(d.request != nil)
	}
}

// maxGraces bounds a drain's wait for a client that does not read.
const maxGraces = 30

// extendsGrace gives a slow client a whole grace after its last response has arrived.
func (d *Downstream) extendsGrace() bool {
	was := d.delivering
	d.delivering = d.graces < maxGraces && d.Conn.Undelivered()
	d.graces++
	return was || d.delivering
}

// Closed implements loop.Owner.
func (d *Downstream) Closed() {
	defer d.server.Disconnected()
	if d.Peer != nil {
		d.Unlink().Reset(message.ClientGone)
	}
	d.releaseRequest()
}

// Held implements loop.Holder.
func (d *Downstream) Held() int {
	if d.request == nil {
		return 0
	}
	return d.request.Held() + loop.HeldBy(d.Peer)
}

// Unused reports that closing the connection would cost no whole request.
func (d *Downstream) Unused() bool { return d.request == nil }

// Refuse answers a request that has begun, if it is not too late.
func (d *Downstream) Refuse(failure message.Failure) {
	if d.response == unanswered && (d.request != nil || len(d.Conn.Input()) > 0) {
		d.Fail(failure)
	}
}
