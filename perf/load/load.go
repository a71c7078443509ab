// Package load sends the requests: with a generator of its own, or with wrk and h2load.
package load

import (
	"errors"
	"fmt"
	"time"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// Generator is a load generator.
type Generator struct {
	Name string
	Find func() (program.Program, error)
	// Args writes the files that the job needs, and returns the arguments.
	Args  func(Job) ([]string, error)
	Parse func(job Job, output []byte) (Result, error)
}

// External returns the well-known generator that can saturate a workload, or else
// the built-in one. wrk gets no TLS, as it can neither be given a cipher nor say which
// it got, and both it and h2load resume their session when they reconnect.
func External(w workload.Workload) Generator {
	switch {
	case w.Echoes() || w.Idle || w.Own != nil || w.TLS && w.Closes():
		return BuiltIn
	case w.TLS || w.Multiplexed():
		return h2load
	}
	return wrk
}

// Job is one run of a generator, on one thread.
type Job struct {
	Workload workload.Workload
	Address  string
	// Duration is a whole number of seconds for wrk and h2load, which ignore what follows Dir.
	Duration time.Duration
	// Dir is where the generator may put files.
	Dir string

	// Rate is in requests a second. Zero sends a request as soon as one is answered.
	Rate float64
	// LeadIn is untimed load, once every connection is open.
	LeadIn time.Duration
	Meters testbed.Meters
}

// Percentiles are those at which the built-in generator reports latency.
var Percentiles = []float64{50, 75, 90, 95, 99, 99.5, 99.9}

// Result is what a generator saw.
type Result struct {
	Requests int64
	// Bytes counts what was received: bodies, and for wrk heads too.
	Bytes   int64
	Elapsed time.Duration
	// P50 and P99 are zero if the generator does not give them.
	P50, P99     time.Duration
	BadStatuses  int64
	SocketErrors int64
	Timeouts     int64

	// The rest come only from the built-in generator.

	// Untimed counts the requests answered before and after Elapsed.
	Untimed int64
	// Latencies go with Percentiles. At a fixed rate they run from when a request was due.
	Latencies []time.Duration
	// Unanswered requests were due, but still had no free connection when time ran out.
	// Latencies has each with its age by then.
	Unanswered int64
	// Lateness is the 99th percentile of how long the generator took to see that a request was due.
	Lateness time.Duration
	// Usage is that of Elapsed.
	Usage testbed.Usage
	// Memory is the gateway's at the end of Elapsed. Growth is what idle connections added to it.
	Memory, Growth int64
}

// Check fails unless every request that was sent got a good answer, with enough
// bytes in all for bodies of responseSize.
func (r Result) Check(responseSize int) error {
	switch {
	case r.BadStatuses+r.SocketErrors+r.Timeouts > 0:
		return fmt.Errorf("%d error statuses, %d socket errors and %d timeouts beside %d responses",
			r.BadStatuses, r.SocketErrors, r.Timeouts, r.Requests)
	case r.Requests == 0:
		return errors.New("no request was answered")
	case r.Bytes < r.Requests*int64(responseSize):
		return fmt.Errorf("%d bytes are too few for %d responses of %d bytes", r.Bytes, r.Requests, responseSize)
	}
	return nil
}
