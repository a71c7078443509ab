package load

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// tick is the least time between two of the schedule's moments. A timer for
// each request would take the CPU that the backend needs.
const tick = 100 * time.Microsecond

// schedule says when each request is due, whatever became of those before it.
type schedule struct {
	first time.Duration
	rate  float64
}

func (s schedule) due(request int64) time.Duration {
	return s.first + time.Duration(float64(request)*float64(time.Second)/s.rate).Truncate(tick)
}

const longest = time.Minute

func newHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(1, int64(longest), 3) }

// record notes how long after it was due something happened, unless it was due in the lead-in.
func (g *generator) record(into *hdrhistogram.Histogram, due, now time.Duration) {
	if due >= g.start {
		g.fail(into.RecordValue(int64(min(now-due, longest))))
	}
}

func (g *generator) summary() Result {
	at := func(h *hdrhistogram.Histogram, percentile float64) time.Duration {
		return time.Duration(h.ValueAtPercentile(percentile))
	}
	r := g.result
	r.Untimed, r.Bytes = g.ended-r.Requests, r.Requests*int64(g.Workload.ResponseSize) // each body was compared
	r.P50, r.P99, r.Lateness = at(g.latency, 50), at(g.latency, 99), at(g.lateness, 99)
	for _, percentile := range Percentiles {
		r.Latencies = append(r.Latencies, at(g.latency, percentile))
	}
	return r
}
