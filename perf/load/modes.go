package load

import (
	"math"
	"time"
)

const (
	// grace is how long after the end a request that was due may still be sent.
	grace = 100 * time.Millisecond
	// settle lets a gateway put away what an idle connection does not need.
	settle    = 500 * time.Millisecond
	idleBatch = 10
)

// saturate has no request open when the meters are read, so that they hold the work
// of exactly the requests counted, however many connections there are.
func (g *generator) saturate() {
	g.start = math.MaxInt64
	g.keepBusy(g.LeadIn)
	g.metered(func() {
		g.start = g.poller.now()
		g.keepBusy(g.Duration)
	})
}

func (g *generator) keepBusy(duration time.Duration) {
	for now, stop := g.poller.now(), g.poller.now()+duration; now < stop && g.err == nil; now = g.poller.now() {
		for len(g.free) > 0 {
			g.send(now)
		}
		g.turn(stop)
	}
	g.awaitAnswers()
}

func (g *generator) pace() {
	g.schedule = schedule{first: g.poller.now(), rate: g.Rate}
	g.start = g.schedule.first + g.LeadIn
	g.end = g.start + g.Duration
	g.paceUntil(g.start)
	g.metered(func() { g.paceUntil(g.end) })
	g.windDown()
}

func (g *generator) paceUntil(stop time.Duration) {
	for now := g.poller.now(); now < stop && g.err == nil; now = g.poller.now() {
		g.sendDue(now)
		g.turn(min(stop, g.schedule.due(g.noticed)))
	}
}

// metered runs the timed part of the job.
func (g *generator) metered(send func()) {
	before, err := g.Meters.Usage()
	g.fail(err)
	began, endedBefore := g.poller.now(), g.ended
	send()
	g.result.Elapsed, g.result.Requests = g.poller.now()-began, g.ended-endedBefore
	after, err := g.Meters.Usage()
	g.fail(err)
	g.result.Usage = after.Since(before)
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
	g.await(grace, func() bool { g.sendDue(g.poller.now()); return g.sent == g.noticed })
	for i := g.sent; i < g.noticed; i++ {
		g.record(g.latency, g.schedule.due(i), g.poller.now())
		g.result.Unanswered++
	}
	g.awaitAnswers()
}

// holdIdle opens a few connections at a time, so that the gateway's growth is
// that of idle connections and not of a burst of requests.
func (g *generator) holdIdle() {
	before, began := g.memory(), g.poller.now()
	for len(g.conns) < g.Workload.Connections && g.err == nil {
		g.free = nil
		for g.connectMore(idleBatch); len(g.free) > 0; {
			g.send(g.poller.now())
		}
		g.awaitAnswers()
	}
	g.await(settle, func() bool { return false })
	g.result.Requests, g.result.Elapsed, g.result.Memory = g.ended, g.poller.now()-began, g.memory()
	g.result.Growth = g.result.Memory - before
}
