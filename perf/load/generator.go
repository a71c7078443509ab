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
	// grace is how long after the end a request that was due may still be sent.
	grace = 100 * time.Millisecond
	// settle lets a gateway put away what an idle connection does not need.
	settle = 500 * time.Millisecond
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
	if g.fail(errors.Join(addressErr, pollerErr)); job.Workload.Idle {
		g.holdIdle()
	} else {
		g.connectAll()
		g.sendLoad()
	}
	return g.summary(), g.err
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
		for range min(maxOpening, w.Connections-len(g.conns)) {
			g.connect((*conn).serve)
		}
		g.awaitOpen(len(g.conns) * max(1, w.Streams))
	}
}

func (g *generator) awaitOpen(slots int) {
	if !g.await(patience, func() bool { return len(g.free) == slots }) {
		g.fail(fmt.Errorf("connections were still not open after %v", patience))
	}
}

func (g *generator) sendLoad() {
	g.schedule = schedule{first: g.poller.now(), rate: g.Rate}
	g.start = g.schedule.first + g.LeadIn
	g.end = g.start + g.Duration
	g.sendUntil(g.start)
	before, err := g.Meters.Usage()
	g.fail(err)
	began, endedBefore := g.poller.now(), g.ended
	g.sendUntil(g.end)
	after, err := g.Meters.Usage()
	g.fail(err)
	g.result.Usage, g.result.Elapsed, g.result.Requests = after.Since(before), g.poller.now()-began, g.ended-endedBefore
	g.windDown()
	g.result.Memory = g.memory()
}

func (g *generator) sendUntil(stop time.Duration) {
	for now := g.poller.now(); now < stop && g.err == nil; now = g.poller.now() {
		if g.Rate == 0 {
			for len(g.free) > 0 {
				g.send(now)
			}
			g.turn(stop)
		} else {
			g.sendDue(now)
			g.turn(min(stop, g.schedule.due(g.noticed)))
		}
	}
}

// sendDue sends what is due and has a connection. The rest wait, and their clocks run.
func (g *generator) sendDue(now time.Duration) {
	for due := g.schedule.due(g.noticed); due <= now && due < g.end; due = g.schedule.due(g.noticed) {
		g.record(g.lateness, due, now)
		g.noticed++
	}
	for g.sent < g.noticed && len(g.free) > 0 {
		g.send(g.schedule.due(g.sent))
	}
}

// windDown accounts for every request that was due.
func (g *generator) windDown() {
	if g.Rate > 0 {
		g.await(grace, func() bool { g.sendDue(g.poller.now()); return g.sent == g.noticed })
		for i := g.sent; i < g.noticed; i++ {
			g.record(g.latency, g.schedule.due(i), g.poller.now())
			g.result.Unanswered++
		}
	}
	g.awaitAnswers()
}

func (g *generator) awaitAnswers() {
	if !g.await(patience, func() bool { return g.ended == g.sent }) {
		g.fail(fmt.Errorf("%d of %d requests had no answer after %v", g.sent-g.ended, g.sent, patience))
	}
}

// holdIdle opens one connection after another, so that the gateway's growth is
// that of idle connections and not of a burst of requests.
func (g *generator) holdIdle() {
	before, began := g.memory(), g.poller.now()
	for len(g.conns) < g.Workload.Connections && g.err == nil {
		g.free = nil
		g.connect((*conn).serve)
		if g.awaitOpen(1); g.err == nil {
			g.send(g.poller.now())
			g.awaitAnswers()
		}
	}
	g.await(settle, func() bool { return false })
	g.result.Requests, g.result.Elapsed, g.result.Memory = g.ended, g.poller.now()-began, g.memory()
	g.result.Growth = g.result.Memory - before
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
