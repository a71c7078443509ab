package upstream

import (
	"context"
	"io"
	"log/slog"
	"math"
	"net"
	"sync"
	"syscall"
	"time"

	"sluice.dev/sluice/bpf"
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

// proofOf returns e's proof if it has one, and otherwise starts a probe when due.
func (p *Prover) proofOf(e *Endpoint, now time.Duration) *bpf.ServerID {
	proof := e.proof.Load()
	if proof != nil || e.elsewhere {
		return proof
	}
	if due := e.probeAfter.Load(); due <= int64(now) && e.probeAfter.CompareAndSwap(due, math.MaxInt64) {
		p.probes.Go(func() {
			proof, again := p.probe(e)
			e.proof.Store(proof)
			e.probeAfter.Store(int64(loop.Clock() + again))
			p.log.Debug("probed an endpoint for the fast path", "endpoint", e.key.address, "usable", proof != nil)
		})
	}
	return nil
}

// doubt withdraws a proof on which a connection failed to reach the fast path, as
// happens when another server has taken over the address.
func (e *Endpoint) doubt(proof *bpf.ServerID) { e.proof.CompareAndSwap(proof, nil) }

// probe returns a proof or nil, and the least time until the next probe.
func (p *Prover) probe(e *Endpoint) (*bpf.ServerID, time.Duration) {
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
	if !answersRedirected(conn, pair) {
		return nil, probeLater
	}
	return new(pair.Server()), probeSoon
}

// answersRedirected sends nothing to a server that is not local.
func answersRedirected(conn net.Conn, pair *bpf.Pair) bool {
	for deadline := time.Now().Add(pairingTime); !pair.Paired() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	request := "OPTIONS * HTTP/1.1\r\nHost: " + conn.RemoteAddr().String() +
		"\r\nUser-Agent: sluice-fast-path-probe\r\nConnection: close\r\n\r\n"
	if !pair.Settle() || !pair.Reserve(len(request)) {
		return false
	}
	if _, err := io.WriteString(conn, request); err != nil {
		return false
	}
	// A server that never saw the request may still say 408 when it tires of waiting.
	var status [len("HTTP/1.1 200")]byte
	if _, err := io.ReadFull(conn, status[:]); err != nil || string(status[:5]) != "HTTP/" || string(status[9:]) == "408" {
		return false
	}
	// Let it finish, or it logs a broken pipe.
	_ = conn.SetDeadline(time.Now().Add(pairingTime))
	_, _ = io.CopyN(io.Discard, conn, 64<<10)
	return true
}
