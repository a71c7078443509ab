// Package load drives the programs that send the requests.
package load

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice.dev/sluice/perf/program"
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

// For returns a workload's generator. wrk gets no TLS, as it can neither be
// given a cipher nor say which it got.
func For(w workload.Workload) Generator {
	switch {
	case w.TLS && slices.Contains(w.Requests[0].Headers, workload.Close):
		return handshaker
	case w.TLS || w.Multiplexed():
		return h2load
	}
	return wrk
}

// Job is one run of a generator, on one thread.
type Job struct {
	Workload workload.Workload
	Address  string
	// Duration is a whole number of seconds.
	Duration time.Duration
	// Dir is where the generator may put files.
	Dir string
}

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
}

// Check fails unless every request got a good answer, with enough bytes in all
// for bodies of responseSize.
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
