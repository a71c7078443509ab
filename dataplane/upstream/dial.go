package upstream

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/socket"
)

// dial owns a connection until it is ready for a codec.
type dial struct {
	dialer  *Dialer
	home    *pool
	conn    *loop.Conn
	meter   *meter
	waiters []*waiter
	timeout time.Duration // as its waiters' Needs have it
}

// waiter is a caller's stand-in for an upstream.
type waiter struct {
	Pending
	dial   *dial
	caller Caller // nil once it has given up
	need   Need
}

func (w *waiter) Reset(message.Failure) {
	d := w.dial
	w.caller = nil
	d.waiters = slices.DeleteFunc(d.waiters, func(other *waiter) bool { return other == w })
	if len(d.waiters) == 0 && d.conn.Owner() == loop.Owner(d) {
		d.conn.Close()
	}
}

// Carrier is the connection that is being made.
func (w *waiter) Carrier() *loop.Conn { return w.dial.conn }

var outOfSockets = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the gateway has reached its descriptor limit"}

func dialFailure(err error) message.Failure {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
		return outOfSockets
	}
	return message.ConnectFailed
}

func (d *Dialer) dial(p *pool, proof *bpf.ServerID, timeout time.Duration) (*dial, error) {
	if d.Loop.ShortOfDescriptors() {
		d.ShedAll()
		if d.Shed(); d.Loop.ShortOfDescriptors() {
			return nil, unix.EMFILE
		}
	}
	address := p.endpoint.Address()
	fd, err := socket.New(address.Addr())
	if err != nil {
		return nil, err
	}
	dial := &dial{dialer: d, home: p, timeout: timeout}
	if proof != nil {
		dial.register(fd, proof)
	}
	if err = socket.Connect(fd, address); err != nil {
		unix.Close(fd)
	} else {
		dial.conn, err = d.Loop.OpenConnecting(fd, dial)
	}
	if err != nil {
		dial.meter.release()
		return nil, err
	}
	if dial.meter != nil {
		dial.conn.Meter = dial.meter
	}
	dial.conn.Timer.After(cmp.Or(timeout, d.Limits.ConnectTimeout))
	dial.home.dialing = dial
	return dial, nil
}

// register asks for the fast path. If that has no room, the connection is plain TCP.
func (d *dial) register(fd int, proof *bpf.ServerID) {
	transport := d.home.transport
	from := d.home.endpoint.proofFor(transport.Version)
	pair, err := d.dialer.Prover.path.Register(fd, *proof)
	if err != nil {
		if !errors.Is(err, bpf.ErrFull) {
			from.doubt(proof)
		}
		d.home = d.dialer.pool(d.home.endpoint, transport, false)
		return
	}
	d.meter = &meter{pair: pair, proof: proof, from: from}
}

// Ready implements loop.Owner.
func (d *dial) Ready() {
	transport := d.home.transport
	switch {
	case d.conn.Connecting() && !d.conn.Broken():
	case d.conn.Connecting() || d.conn.Handshaking():
		d.conn.Close()
	case transport.TLS == nil:
		d.startCodec(transport.Version)
	case d.conn.TLS() == nil:
		d.conn.StartTLS(tls.Client, clientTLS(transport))
	case !d.conn.TLS().ConnectionState().HandshakeComplete:
		d.conn.Finish(false)
		d.fail(message.HandshakeFailed)
	case d.conn.TLS().ConnectionState().NegotiatedProtocol == "h2" || transport.Version == config.HTTP2:
		d.startCodec(config.HTTP2)
	default:
		d.startCodec(config.HTTP1)
	}
}

func (d *dial) startCodec(version config.Version) {
	if version == config.HTTP2 && !d.home.transport.Raw {
		s := &session{home: d.home, meter: d.meter, dial: d, began: d.dialer.Loop.Now()}
		s.Alone = d.home.transport.Alone
		window := 0
		if d.meter != nil {
			window = bpf.Window
		}
		s.Start(d.dialer.HTTP2, d.conn, s, window)
		return
	}
	d.home.sharers = 1
	taken := false
	d.handOut(func(caller Caller) message.Stream {
		if taken {
			return nil
		}
		taken = true
		if d.home.transport.Raw {
			raw := link.NewRaw(d.conn)
			raw.Peer = caller
			return raw
		}
		c := &connection{home: d.home, meter: d.meter}
		c.Start(d.dialer.HTTP1, d.conn, c)
		c.Link(caller)
		return &c.Upstream
	})
}

// handOut links each waiter to what connect returns. If that is nil, the connection
// has no more room, and the waiter starts again.
func (d *dial) handOut(connect func(Caller) message.Stream) {
	d.eachWaiter(func(w *waiter) {
		var failure message.Failure
		stream := connect(w.caller)
		if stream == nil {
			stream, failure = d.dialer.Open(d.home.endpoint, w.need, w.caller)
		}
		if failure.Failed() {
			w.caller.Reset(failure)
		} else {
			w.caller.Connected(stream)
		}
	})
}

func (d *dial) fail(failure message.Failure) {
	d.eachWaiter(func(w *waiter) { w.caller.Reset(failure) })
}

// eachWaiter ends the dial.
func (d *dial) eachWaiter(tell func(*waiter)) {
	if d.home.dialing == d {
		d.home.dialing = nil
	}
	waiters := d.waiters
	d.waiters = nil
	for _, w := range waiters {
		if w.caller != nil { // telling one can make another give up
			tell(w)
		}
	}
}

// Expire implements loop.Owner.
func (d *dial) Expire() {
	d.fail(message.ConnectTimedOut)
	d.conn.Close()
}

// Closed implements loop.Owner.
func (d *dial) Closed() {
	d.meter.release()
	d.fail(message.ConnectFailed)
}
