// Package load drives the programs that send the requests.
package load

import (
	"errors"
	"fmt"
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
	Parse func(output []byte) (Result, error)
}

// Generators has the generator for each protocol.
var Generators = map[workload.Protocol]Generator{
	workload.HTTP1: wrk,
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
	// Bytes counts what was received, heads included.
	Bytes        int64
	Elapsed      time.Duration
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
