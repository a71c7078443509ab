package load

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const (
	// patience is how long connecting may take, and a request that was sent.
	patience = 10 * time.Second
	// maxOpening keeps new connections from overflowing a listener's queue.
	maxOpening = 256
)

// generator runs a job on one event loop.
type generator struct {
	Job
	address   netip.AddrPort
	tls       *tls.Config
	poller    *poller
	exchanges []exchange
	closes    bool

	conns map[*conn]bool
	// free has an entry for each request that may start now. Nil asks for a new connection.
	free      []*conn
	unflushed []*conn

	schedule             schedule
	noticed, sent, ended int64
	// The timed part of the run is from start to end.
	start, end        time.Duration
	latency, lateness *hdrhistogram.Histogram
	result            Result
	err               error
}

func generate(job Job) (Result, error) {
	address, addressErr := netip.ParseAddrPort(job.Address)
	poller, pollerErr := newPoller()
	g := &generator{
		Job: job, address: address, tls: tlsConfig(job.Workload), poller: poller, conns: map[*conn]bool{},
		exchanges: prepare(job.Workload), closes: job.Workload.Closes(), latency: newHistogram(), lateness: newHistogram(),
	}
	defer g.close()
	if !g.fail(errors.Join(addressErr, pollerErr)) {
		g.run()
	}
	return g.summary(), g.err
}

func (g *generator) run() {
	if g.Workload.Idle {
		g.holdIdle()
		return
	}
	if g.connectAll(); g.Rate > 0 {
		g.pace()
	} else {
		g.saturate()
	}
	g.result.Memory = g.memory()
}

// fail keeps the first error, which ends the run, and reports whether err is one.
func (g *generator) fail(err error) bool {
	if g.err == nil {
		g.err = err
	}
	return err != nil
}

func (g *generator) close() {
	for c := range g.conns {
		c.stop()
	}
	g.poller.close()
}

func (g *generator) connectAll() {
	w := g.Workload
	if g.closes {
		g.free = make([]*conn, w.Connections)
		return
	}
	for len(g.conns) < w.Connections && g.err == nil {
		g.connectMore(maxOpening)
	}
}

// connectMore opens up to n of the connections that are missing, and waits for them.
func (g *generator) connectMore(n int) {
	n = min(n, g.Workload.Connections-len(g.conns))
	slots := len(g.free) + n*max(1, g.Workload.Streams)
	for range n {
		g.connect((*conn).serve)
	}
	if !g.await(patience, func() bool { return len(g.free) == slots }) {
		g.fail(fmt.Errorf("connections were still not open after %v", patience))
	}
}

func (g *generator) awaitAnswers() {
	if !g.await(patience, func() bool { return g.ended == g.sent }) {
		g.fail(fmt.Errorf("%d of %d requests had no answer after %v", g.sent-g.ended, g.sent, patience))
	}
}

func (g *generator) memory() int64 {
	bytes, err := g.Meters.Memory()
	g.fail(err)
	return bytes
}

func (g *generator) send(due time.Duration) {
	c, next := g.free[0], call{&g.exchanges[g.sent%int64(len(g.exchanges))], due}
	g.free = g.free[1:]
	g.sent++
	if c == nil {
		g.connect(func(c *conn) error { return c.visit(next) })
		return
	}
	g.fail(c.wire.send(next))
	if c.out != nil {
		g.unflushed = append(g.unflushed, c)
	}
}

// finish counts an answer, and frees its place on a connection.
func (g *generator) finish(answered call, c *conn) {
	g.record(g.latency, answered.due, g.poller.now())
	g.ended++
	g.free = append(g.free, c)
}

// await runs the loop until done, and reports whether that came within the time.
func (g *generator) await(within time.Duration, done func() bool) bool {
	for deadline := g.poller.now() + within; g.err == nil && !done(); g.turn(deadline) {
		if g.poller.now() >= deadline {
			return false
		}
	}
	return true
}

// turn writes each HTTP/2 connection once, and handles the events that come by the given time.
func (g *generator) turn(until time.Duration) {
	for _, c := range g.unflushed {
		g.fail(c.out.Flush())
	}
	g.unflushed = g.unflushed[:0]
	events, err := g.poller.wait(until)
	g.fail(err)
	for _, event := range events {
		g.poller.ready[event.Fd](event.Events)
	}
}
