package upstream

import (
	"context"
	"log/slog"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
)

const (
	probeTimeout = 3 * time.Second
	// pairingTime is how long a backend's half of the handshake may lag ours.
	pairingTime = 100 * time.Millisecond
	// probeSoon follows a doubt or a failure to connect; probeLater, a server
	// that is not local or did not answer.
	probeSoon  = time.Second
	probeLater = 10 * time.Minute
)

// Prover finds the endpoints that are local and read redirected bytes. A server
// that takes its input with splice(2) does not, and would hang on every request.
// Probes run on goroutines and connections of their own; requests use TCP meanwhile.
type Prover struct {
	path   *bpf.FastPath
	log    *slog.Logger
	ctx    context.Context
	cancel context.CancelFunc
	probes sync.WaitGroup
}

// NewProver returns a Prover for the given fast path.
func NewProver(path *bpf.FastPath, log *slog.Logger) *Prover {
	ctx, cancel := context.WithCancel(context.Background())
	return &Prover{path: path, log: log, ctx: ctx, cancel: cancel}
}

// Close ends the probes. The loops must have stopped.
func (p *Prover) Close() {
	p.cancel()
	p.probes.Wait()
}

// proofState is what is known of an endpoint under one version of HTTP.
type proofState struct {
	// server is the listener that has shown that it reads redirected bytes.
	server     atomic.Pointer[bpf.ServerID]
	probeAfter atomic.Int64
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
	state, ask := e.proofFor(version), askHTTP1
	if version == config.HTTP2 {
		ask = askHTTP2
	}
	p.probes.Go(func() {
		proof, again := p.probe(e, ask)
		state.server.Store(proof)
		state.probeAfter.Store(int64(loop.Clock() + again))
		p.log.Debug("probed an endpoint for the fast path", "endpoint", e.key.address, "usable", proof != nil)
	})
}

// probe returns a proof or nil, and the least time until the next probe.
func (p *Prover) probe(e *Endpoint, ask question) (*bpf.ServerID, time.Duration) {
	ctx, cancel := context.WithTimeout(p.ctx, probeTimeout)
	defer cancel()
	var pair *bpf.Pair
	defer func() {
		if pair != nil {
			pair.Release()
		}
	}()
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		if failure := raw.Control(func(fd uintptr) { pair, err = p.path.Register(int(fd), bpf.ServerID{}) }); failure != nil {
			return failure
		}
		return err
	}}
	dialer.SetMultipathTCP(false)
	conn, err := dialer.DialContext(ctx, "tcp", e.key.address.String())
	if err != nil {
		return nil, probeSoon
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if !awaitPairing(pair) || !ask(conn, pair) { // nothing is sent to a server that is not local
		return nil, probeLater
	}
	return new(pair.Server()), probeSoon
}

func awaitPairing(pair *bpf.Pair) bool {
	for deadline := time.Now().Add(pairingTime); !pair.Paired() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return pair.Settle()
}
