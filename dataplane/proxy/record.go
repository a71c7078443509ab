package proxy

import (
	"sync/atomic"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// Recorder is where a loop's exchanges leave their traces.
type Recorder struct {
	// Requests counts finished exchanges by status. Any goroutine may read it.
	Requests [1000]atomic.Uint64
}

// Recording is what the Recorders of all loops share.
type Recording struct{}

func (*Proxy) startRecording() {}

// observed is what an exchange keeps only in order to record it.
type observed struct{}

func (*exchange) observeRequest()               {}
func (*exchange) observeAttempt()               {}
func (*exchange) observeConnection()            {}
func (*exchange) observeResponse(*message.Head) {}

func (x *exchange) record() {
	if x.status != 0 && !x.uncounted {
		x.proxy.Requests[x.status].Add(1)
	}
}

func (r *Recorder) recordRefusal(_ *message.Client, failure message.Failure) {
	r.Requests[failure.Status].Add(1)
}

// RecordConnection counts a client's connection as it is accepted (+1) and closed (-1).
func (*Recorder) RecordConnection(*config.Port, int) {}

// RecordRejection counts a connection or a UDP flow that was turned away before any
// request. The reason is one of a fixed few, such as "tls_no_certificate".
func (*Recorder) RecordRejection(*config.Port, string) {}
