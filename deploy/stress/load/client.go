package load

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/deploy/stress/wire"
)

// A session is a client's connection, which it opens on first use.
type session interface {
	exchange(context.Context, wire.Request) (backend string, err error)
	// finish ends a stream in good order, and checks that the other side does too.
	finish(context.Context) error
	close()
}

type client struct {
	*Flow
	run    *Run
	random *rand.Rand

	session session
	rounds  int // on that session
	dialled atomic.Pointer[time.Time]
}

func (c *client) repeat(ctx context.Context) {
	interval := time.Duration(float64(time.Second) / c.Rate)
	next := time.After(c.upTo(interval))
	for {
		select {
		case <-ctx.Done():
			c.hangUp()
			return
		case <-next:
			next = time.After(interval/2 + c.upTo(interval))
			c.round()
		}
	}
}

func (c *client) round() {
	if c.session == nil {
		c.session, c.rounds = c.newSession(), 0
	}
	timeout := c.Timeout
	if c.Abort {
		timeout = c.upTo(c.Hold)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if c.rounds++; c.exchangeAll(ctx) != nil || c.Abort {
		c.session.close()
		c.session = nil
	} else if c.rounds == c.Rounds {
		c.hangUp()
	}
}

func (c *client) exchangeAll(ctx context.Context) error {
	var streams sync.WaitGroup
	errs := make([]error, c.Streams)
	for i := range errs {
		o := Outcome{Request: c.newRequest(), Flow: c.Name, Began: time.Now()}
		streams.Go(func() {
			o.Backend, o.Err = c.session.exchange(ctx, o.Request)
			deadline, _ := ctx.Deadline()
			o.Aborted = c.Abort && o.Err != nil && !time.Now().Before(deadline) && !errors.Is(o.Err, wire.ErrCorrupt)
			errs[i] = o.Err
			c.record(o)
		})
	}
	streams.Wait()
	return errors.Join(errs...)
}

func (c *client) hangUp() {
	if c.session == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.Timeout)
	defer cancel()
	began := time.Now()
	if err := c.session.finish(ctx); err != nil {
		c.record(Outcome{Flow: c.Name, Began: began, Err: fmt.Errorf("ending the stream: %w", err)})
	}
	c.session.close()
	c.session = nil
}

func (c *client) record(o Outcome) {
	if dialled := c.dialled.Load(); dialled != nil {
		o.Connected = *dialled
	}
	c.run.record(o)
}

func (c *client) newSession() session {
	switch c.Protocol {
	case HTTP1:
		return &http1Session{client: c}
	case HTTP2:
		return newHTTP2Session(c)
	case GRPC, GRPCStream:
		return newGRPCSession(c)
	case WebSocket, TCP:
		return &streamSession{client: c}
	}
	panic("unknown protocol " + c.Protocol)
}

func (c *client) newRequest() wire.Request {
	r := wire.Request{ID: c.run.firstID + c.run.sent.Add(1), Up: c.size(), Down: c.size(), Hold: c.upTo(c.Hold)}
	if c.Bodiless {
		r.Up = 0
	}
	return r
}

func (c *client) size() int64 { return int64(math.Pow(float64(c.MaxBody), c.random.Float64())) }

func (c *client) upTo(limit time.Duration) time.Duration {
	return time.Duration(c.random.Int64N(int64(limit) + 1))
}

// dial ignores the address that a library derives from the host.
func (c *client) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	c.run.connections.Add(1)
	c.dialled.Store(new(time.Now()))
	return c.Dial(ctx, "tcp", c.Address)
}

// dialStream adds the flow's TLS, whose handshake comes with the first use.
func (c *client) dialStream(ctx context.Context) (net.Conn, error) {
	conn, err := c.dial(ctx, "", "")
	if err != nil || c.TLS == nil {
		return conn, err
	}
	return tls.Client(conn, c.TLS), nil
}
