package proxy

import (
	"sync/atomic"

	"sluice.dev/sluice/dataplane/accesslog"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/metrics"
)

// Recording is what the Recorders of all loops share.
type Recording struct {
	Metrics   metrics.Registry
	AccessLog *accesslog.Log // nil if off
}

// Recorder is where a loop's exchanges leave their traces.
type Recorder struct {
	meter   *metrics.Meter
	log     *accesslog.Batch // nil if off
	current *atomic.Pointer[Routing]
	// awaitsRefusal is the client whose next refusal its exchange has already recorded.
	awaitsRefusal *message.Client
}

func (p *Proxy) startRecording() {
	p.Recorder = Recorder{meter: p.shared.Metrics.NewMeter(p.loop.Post), current: p.routing}
	if log := p.shared.AccessLog; log != nil {
		p.log = log.NewBatch(p.loop)
	}
}

// FlushLog passes on the lines of a loop that has ended.
func (r *Recorder) FlushLog() {
	if r.log != nil {
		r.log.Flush()
	}
}

func (x *exchange) record() {
	stream := x.client.Scheme == ""
	if x.uncounted && !stream {
		return
	}
	recorder := &x.proxy.Recorder
	ended := metrics.Exchange{
		Port: x.port, Rule: x.rule, Outcome: x.outcome(), Latency: x.proxy.loop.Now() - x.began,
		Attempts: int(x.seen.attempts), RequestBytes: x.requestBytes, ResponseBytes: x.responseBytes,
	}
	if x.backend != nil {
		ended.Service = x.backend.Service
	}
	if x.tunnel {
		ended.Latency = x.seen.respondedAt - x.began
	}
	if ended.Outcome.Status != 0 || stream {
		recorder.meter.Count(&ended)
	}
	if recorder.log != nil {
		x.writeLog(&ended)
	}
}

func (x *exchange) outcome() metrics.Outcome {
	switch {
	case x.client.Scheme != "":
		return metrics.Outcome{Status: int16(x.status), GRPC: x.seen.grpc}
	case !x.tunnel:
		return metrics.Outcome{Stream: metrics.Unconnected}
	case x.requestEnded && x.responseEnded:
		return metrics.Outcome{Stream: metrics.Closed}
	}
	return metrics.Outcome{Stream: metrics.Cut}
}

func (r *Recorder) recordRefusal(client *message.Client, failure message.Failure) {
	if r.awaitsRefusal == client {
		r.awaitsRefusal = nil
		return
	}
	port := r.current.Load().Port(client.Local)
	r.meter.Count(&metrics.Exchange{Port: port, Outcome: metrics.Outcome{Status: int16(failure.Status)}, Latency: -1})
	if r.log != nil {
		entry := newEntry(client, port, 0)
		entry.Status, entry.Reason = failure.Status, failure.Reason
		r.log.Add(&entry)
	}
}

// RecordConnection counts a client's connection as it is accepted (+1) and closed (-1).
func (r *Recorder) RecordConnection(port *config.Port, change int) { r.meter.Connection(port, change) }

// RecordRejection counts a connection or a UDP flow that was turned away before any
// request. The reason is one of a fixed few, such as "tls_no_certificate".
func (r *Recorder) RecordRejection(port *config.Port, reason string) { r.meter.Rejection(port, reason) }
