package http1

import (
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// Server takes the requests of Downstream connections.
type Server interface {
	message.Handler
	// Disconnected is called once for each connection.
	Disconnected()
}

// drainGrace is how long a draining connection waits for one more request, which
// may already be on its way.
const drainGrace = time.Second

type responseState uint8

const (
	unanswered responseState = iota
	responding
	responded
)

// Downstream serves a client's connection, one request at a time.
type Downstream struct {
	wire
	server  Server
	client  message.Client
	request *message.Head // nil between requests

	response    responseState
	http10      bool
	toHEAD      bool
	tunnel      bool
	lastRequest bool // the client said so
	closing     bool // no request follows this one, for any reason
	withheld    bool // the client awaits a 100 before it sends the body
	awaitsHead  bool // the head timeout is running
	draining    bool
}

// Serve takes over a client's socket, closing it on failure.
func (c *Codec) Serve(fd int, client message.Client, server Server) (*Downstream, error) {
	d := &Downstream{wire: wire{codec: c}, server: server, client: client}
	if err := d.conn.Open(c.loop, fd, d); err != nil {
		return nil, err
	}
	d.startHeadTimeout()
	return d, nil
}

// Client describes the connection.
func (d *Downstream) Client() *message.Client { return &d.client }

// Drain has the connection close after its current or imminent request.
func (d *Downstream) Drain() {
	if !d.draining && d.request == nil && len(d.conn.Input()) == 0 && !d.conn.Finishing() {
		d.awaitsHead = false
		d.conn.Timer.After(drainGrace)
	}
	d.draining = true
}

// Ready implements loop.Owner.
func (d *Downstream) Ready() {
	d.resumePeer()
	for more := true; more && !d.conn.Finishing(); {
		more = d.step()
	}
	// A FIN alone does not abandon a request, as a client may half-close and wait.
	// A broken tunnel first passes on what it had received.
	if d.conn.Broken() && (!d.tunnel || d.body.state == bodyDone || d.peer == nil) {
		d.conn.Close()
	}
}

// step does the next thing that the input allows, and reports whether more may follow.
func (d *Downstream) step() bool {
	switch {
	case d.request == nil:
		return !d.conn.Broken() && d.readRequest()
	case d.body.state != bodyDone:
		return d.readBody()
	}
	return false
}

func (d *Downstream) readRequest() bool {
	if d.conn.Full() || !d.awaitRequest() {
		return false
	}
	size, f := 0, badStartLine // at once for TLS and the like, which has no blank line to wait for
	if first := d.conn.Input()[0]; byteClass[first]&tokenByte != 0 {
		size, f = d.readSection()
	}
	if size > 0 {
		f = d.startExchange(size)
	} else if f == nil && !d.awaitsHead {
		d.startHeadTimeout()
	}
	if f != nil {
		d.Fail(f.downstream)
	}
	return size > 0
}

// awaitRequest reports whether a request has begun. It skips the empty lines that
// some clients send after a body.
func (d *Downstream) awaitRequest() bool {
	for {
		in, blank := d.conn.Input(), 0
		for blank < len(in) && (in[blank] == '\r' || in[blank] == '\n') {
			blank++
		}
		if blank > 0 {
			d.conn.Consume(blank)
		}
		if blank < len(in) {
			return true
		}
		if !d.conn.Read() {
			if d.conn.ReadErr() != nil {
				d.finish(false)
			}
			return false
		}
	}
}

func (d *Downstream) startHeadTimeout() {
	d.awaitsHead = true
	d.conn.Timer.After(d.codec.limits.HeadTimeout)
}

func (d *Downstream) startExchange(size int) *fault {
	h := d.newRequest()
	t, f := parseRequest(d.take(size, h), h, d.codec.limits.HeadFields)
	d.toHEAD = h.Method == http.MethodHead
	if f != nil {
		return f
	}
	d.http10, d.lastRequest, d.closing = t.http10, !t.persistent, !t.persistent
	d.withheld = t.expectsContinue && !h.End
	d.body = newBodyDecoder(t.framing, h.Length)
	d.conn.Timer.Clear() // the exchange keeps the time from here
	d.awaitsHead = false
	d.peer = d.server.Open(d, &d.client)
	d.peer.WriteHead(h)
	return nil
}

func (d *Downstream) newRequest() *message.Head {
	if d.request = d.codec.requests.Get(); d.request == nil {
		d.request = new(message.Head)
	}
	return d.request
}

func (d *Downstream) readBody() bool {
	trailers, f := d.relayBody()
	switch {
	case f != nil:
		d.Fail(f.downstream)
		return false
	case d.body.state != bodyDone:
		return false
	}
	if d.peer != nil {
		d.peer.WriteEnd(trailers)
	}
	d.completeIfDone()
	return true
}

// completeIfDone moves on to the next request once both messages have ended.
func (d *Downstream) completeIfDone() {
	if d.response != responded || d.body.state != bodyDone {
		return
	}
	d.unlink()
	if d.closing {
		d.finish(!d.lastRequest)
		return
	}
	d.releaseRequest()
	d.response, d.toHEAD = unanswered, false
	if d.draining {
		d.conn.Timer.After(drainGrace)
	} else {
		d.conn.Timer.After(d.codec.limits.IdleTimeout)
	}
	if d.conn.Pending() {
		d.conn.Wake()
	}
}

func (d *Downstream) releaseRequest() {
	if d.request != nil {
		d.codec.requests.Put(d.request)
		d.request = nil
	}
}

func (d *Downstream) finish(linger bool) { d.conn.Finish(d.codec.limits.SilenceTimeout, linger) }

// Fail ends the connection, with an answer if it is not too late for one.
func (d *Downstream) Fail(failure message.Failure) {
	if d.conn.Broken() {
		d.conn.Close()
		return
	}
	if d.peer != nil {
		d.unlink().Reset(failure)
	}
	if d.response != unanswered {
		d.cut()
		return
	}
	d.closing, d.lastRequest, d.body = true, false, bodyDecoder{}
	d.server.Refuse(d, failure)
}

// Expire implements loop.Owner.
func (d *Downstream) Expire() {
	if d.request == nil && d.awaitsHead && len(d.conn.Input()) > 0 {
		d.Fail(headTooSlow.downstream)
	} else {
		d.finish(d.request != nil)
	}
}

// Closed implements loop.Owner.
func (d *Downstream) Closed() {
	if d.peer != nil {
		d.unlink().Reset(message.Failure{Status: message.StatusClientGone, Cause: message.ByDownstream})
	}
	d.releaseRequest()
	d.server.Disconnected()
}
