package report

import (
	"slices"

	"sluice.dev/sluice/perf/server"
)

// Half is the load, in percent of the best peer's capacity, at which p99 is judged.
const Half = 50

// Load is a gateway at one fixed rate.
type Load struct {
	// Percent is of Capacity.
	Percent int     `json:"percent"`
	Rate    float64 `json:"requestsPerSecond"`
	Median  Latency `json:"median"`
	// Spread is that of P99.
	Spread float64   `json:"spread"`
	Rounds []Latency `json:"rounds"`
}

// Latency is one round at a fixed rate. Times run from when a request was due.
type Latency struct {
	P50  float64 `json:"p50Micros"`
	P75  float64 `json:"p75Micros"`
	P90  float64 `json:"p90Micros"`
	P95  float64 `json:"p95Micros"`
	P99  float64 `json:"p99Micros"`
	P995 float64 `json:"p995Micros"`
	P999 float64 `json:"p999Micros"`
	// Lateness is the generator's own delay at the 99th percentile. The latencies include it.
	Lateness float64 `json:"latenessMicros"`
	Answered float64 `json:"answered"`
	// Unanswered requests count with their age when time ran out, so the latencies are then too low.
	Unanswered float64 `json:"unanswered"`
	CPU        float64 `json:"cpuMicros"`
}

// AddLatency adds a round at a fixed rate.
func (r *Row) AddLatency(percent int, rate float64, round Latency) {
	i, found := slices.BinarySearch(r.Percents(), percent)
	if !found {
		r.Loads = slices.Insert(r.Loads, i, Load{Percent: percent, Rate: rate})
	}
	load := &r.Loads[i]
	load.Rounds = append(load.Rounds, round)
	load.Median, load.Spread = medians(load.Rounds), spread(load.p99s())
}

// Percents are those of the row's Loads.
func (r Row) Percents() (percents []int) {
	for _, load := range r.Loads {
		percents = append(percents, load.Percent)
	}
	return percents
}

func (r Row) atHalf() (Load, bool) {
	if i := slices.Index(r.Percents(), Half); i >= 0 && r.Error == "" {
		return r.Loads[i], true
	}
	return Load{}, false
}

func (l Load) p99s() []float64 { return column(l.Rounds, func(l Latency) float64 { return l.P99 }) }

// Capacity is the requests a second of the peer that needs the least CPU for one.
// Without any peer, it is that of the slowest row.
func Capacity(rows []Row) (capacity float64) {
	if peer, found := cheapestPeer(rows); found {
		return medians(peer.Rounds).RequestsPerSecond
	}
	for _, row := range rows {
		if own := medians(row.Rounds).RequestsPerSecond; row.Error == "" && (capacity == 0 || own < capacity) {
			capacity = own
		}
	}
	return capacity
}

// Outclassed reports whether a peer has so far needed twice the CPU of another.
func Outclassed(row Row, all []Row) bool {
	best, found := cheapestPeer(all)
	return found && row.Role == server.Peer && median(row.cpus()) > 2*median(best.cpus())
}

func cheapestPeer(rows []Row) (best Row, found bool) {
	for _, row := range rows {
		if row.Role == server.Peer && row.Error == "" && len(row.Rounds) > 0 && (!found || median(row.cpus()) < median(best.cpus())) {
			best, found = row, true
		}
	}
	return best, found
}

func (r Row) cpus() []float64 { return column(r.Rounds, func(f Figures) float64 { return f.CPU }) }
