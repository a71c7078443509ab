package upstream

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
)

const (
	// probeSoon follows a doubt or a failure to connect; probeLater, a server that
	// is not local or is unfit. One that does not answer may only be busy, so the
	// wait grows from the one to the other.
	probeSoon  = time.Second
	probeLater = 10 * time.Minute
)

// Prover finds the endpoints that are local and fit for the fast path. A server that
// takes its input with splice(2) would hang on every request, and one that blocks
// in its reads would have them fail whenever it took a signal.
// Probes run on goroutines and connections of their own; requests use TCP meanwhile.
type Prover struct {
	path   *bpf.FastPath
	log    *slog.Logger
	guard  guard
	ctx    context.Context
	cancel context.CancelFunc
	probes sync.WaitGroup
}

// NewProver returns a Prover for the given fast path. A panic in a probe fails that
// probe, and is told to panicked.
func NewProver(path *bpf.FastPath, log *slog.Logger, panicked func(value any, stack func() []byte)) *Prover {
	ctx, cancel := context.WithCancel(context.Background())
	return &Prover{path: path, log: log, guard: panicked, ctx: ctx, cancel: cancel}
}

// Close ends the probes. The loops must have stopped.
func (p *Prover) Close() {
	p.cancel()
	p.probes.Wait()
}

// proofState is what is known of an endpoint under one version of HTTP.
type proofState struct {
	// server is the listener that has passed a probe.
	server     atomic.Pointer[bpf.ServerID]
	probeAfter atomic.Int64

	// Only one probe runs at a time, and nothing else touches these.
	local   bool         // a probe has paired
	unfit   bpf.ServerID // a listener that is not worth asking again
	backoff time.Duration
}

func (e *Endpoint) proofFor(version config.Version) *proofState {
	if version == config.HTTP2 {
		return &e.http2
	}
	return &e.http1
}

// doubt withdraws a proof on which a connection failed to reach the fast path, as
// happens when another server has taken over the address.
func (s *proofState) doubt(proof *bpf.ServerID) { s.server.CompareAndSwap(proof, nil) }

// proofOf returns e's proof if it has one, and otherwise starts a probe when due.
func (p *Prover) proofOf(e *Endpoint, version config.Version, now time.Duration) *bpf.ServerID {
	state := e.proofFor(version)
	if proof := state.server.Load(); proof != nil || e.elsewhere {
		return proof
	}
	if due := state.probeAfter.Load(); due <= int64(now) && state.probeAfter.CompareAndSwap(due, math.MaxInt64) {
		p.startProbe(e, version)
	}
	return nil
}

func (p *Prover) startProbe(e *Endpoint, version config.Version) {
	state, ask := e.proofFor(version), askHTTP1(e.key.address)
	if version == config.HTTP2 {
		ask = askHTTP2
	}
	p.probes.Go(func() {
		probe := &probe{path: p.path, guard: p.guard, address: e.key.address, question: ask, unfit: state.unfit}
		err := p.guard.run(func() error { return probe.run(p.ctx) })
		state.probeAfter.Store(int64(loop.Clock() + state.record(probe.server, err)))
		p.log.Debug("probed an endpoint for the fast path", "endpoint", e.key.address, "usable", err == nil, "reason", err)
	})
}

// record takes a probe's outcome, and returns the least time until the next probe.
func (s *proofState) record(server bpf.ServerID, outcome error) time.Duration {
	s.local = s.local || server != bpf.ServerID{}
	switch {
	case outcome == nil:
		s.backoff = 0
		s.server.Store(&server)
	case errors.Is(outcome, errNotPaired) && s.local: // the sockmap may be full for now
		return s.backOff(2)
	case errors.Is(outcome, errNotPaired):
		return probeLater
	case errors.Is(outcome, errNoAnswer) && s.backoff < probeLater:
		return s.backOff(4) // steeply, as each try holds up a server with one thread
	case errors.Is(outcome, errNoAnswer) || errors.Is(outcome, errUnfit):
		s.unfit, s.backoff = server, 0
		return probeLater
	}
	return probeSoon
}

func (s *proofState) backOff(factor time.Duration) time.Duration {
	s.backoff = min(max(2*probeSoon, factor*s.backoff), probeLater)
	return s.backoff
}
