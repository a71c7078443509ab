package metrics

import (
	"net/http"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// bounds are the upper ends of the latency buckets, but for the last.
var bounds = [...]time.Duration{
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second, time.Minute,
}

// Outcome is how a request or a stream ended.
type Outcome struct {
	Status int16 // zero for a stream
	GRPC   GRPCStatus
	Stream StreamResult
}

// GRPCStatus is a gRPC code plus one, or zero for none.
type GRPCStatus uint8

// ParseGRPCStatus reads a grpc-status field. What gRPC does not define is UNKNOWN.
func ParseGRPCStatus(text string) GRPCStatus {
	const unknown = 2
	switch {
	case text == "":
		return 0
	case len(text) == 1 && text[0]-'0' <= 9:
		return GRPCStatus(text[0]-'0') + 1
	case len(text) == 2 && text[0] == '1' && text[1]-'0' <= 6:
		return GRPCStatus(10+text[1]-'0') + 1
	}
	return unknown + 1
}

// Code is -1 for none.
func (s GRPCStatus) Code() int { return int(s) - 1 }

// StreamResult is how a connection of a TCP or TLS route ended.
type StreamResult uint8

// The results. A request has none.
const (
	Closed      StreamResult = iota + 1 // by both sides
	Cut                                 // by a reset or a timeout
	Unconnected                         // before it reached a backend
)

var streamResults = [...]string{Closed: "closed", Cut: "cut", Unconnected: "unconnected"}

// series holds all that is counted under one set of labels.
type series struct {
	labels
	loops    chain[int, counters]
	bindings []binding // under the Registry's lock
	// oddStatuses are the first few unregistered ones. A backend could send hundreds.
	oddStatuses [4]atomic.Int32
}

// counters are one loop's part of a series, with what most requests touch first.
// With their link they take four whole cache lines.
type counters struct {
	usual                       Outcome // the first seen
	hasUsual                    atomic.Bool
	usualCount                  counter
	microseconds                counter
	responseBytes, requestBytes counter
	buckets                     [len(bounds) + 1]counter
	retries                     counter
	others                      chain[Outcome, lineCounter]
	series                      *series
	_                           [56]byte
}

func (c *counters) count(outcome Outcome) {
	if outcome != c.usual {
		outcome.Status = c.series.admit(outcome.Status)
		if c.usual == (Outcome{}) {
			c.usual = outcome
			c.hasUsual.Store(true)
		} else if outcome != c.usual {
			c.others.of(outcome, nil).add(1)
			return
		}
	}
	c.usualCount.add(1)
}

// admit returns a status or, if the series has no room for it, its first digit.
func (s *series) admit(status int16) int16 {
	if status == 0 || status == message.StatusClientGone || http.StatusText(int(status)) != "" {
		return status
	}
	for i := range s.oddStatuses {
		slot := &s.oddStatuses[i]
		if slot.Load() == 0 {
			slot.CompareAndSwap(0, int32(status))
		}
		if slot.Load() == int32(status) {
			return status
		}
	}
	return status / 100
}

func (c *counters) observe(latency time.Duration) {
	bucket := 0
	for bucket < len(bounds) && latency > bounds[bucket] {
		bucket++
	}
	c.buckets[bucket].add(1)
	c.microseconds.add(uint64(latency+time.Microsecond/2) / uint64(time.Microsecond))
}

func (s *series) outcomes(tallies []tally[Outcome]) []tally[Outcome] {
	for _, c := range s.loops.all() {
		if c.hasUsual.Load() {
			tallies = addTally(tallies, c.usual, c.usualCount.load())
		}
		for outcome, n := range c.others.all() {
			tallies = addTally(tallies, outcome, n.load())
		}
	}
	return tallies
}

func sum[C any](loops *chain[int, C], field func(*C) *counter) (total uint64) {
	for _, c := range loops.all() {
		total += field(c).load()
	}
	return total
}

// gateway holds what is counted before any route is known.
type gateway struct {
	name  string
	loops chain[int, gatewayCounters]
}

// gatewayCounters take one cache line with their link.
type gatewayCounters struct {
	gateway        *gateway
	opened, closed counter
	rejections     chain[string, lineCounter]
	_              [16]byte
}

func (g *gateway) connections() (opened, open uint64) {
	closed := sum(&g.loops, func(c *gatewayCounters) *counter { return &c.closed })
	opened = sum(&g.loops, func(c *gatewayCounters) *counter { return &c.opened })
	return opened, opened - min(closed, opened)
}
