package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"runtime/debug"
	"time"

	"sluice.dev/sluice/bpf"
)

const (
	// answerTime is short because a server that blocks has a thread held meanwhile.
	// One that has shown that it has another is given lastAnswerTime.
	answerTime     = 250 * time.Millisecond
	lastAnswerTime = time.Second
	// settlingTime lets a server that has read the opening begin its next read.
	settlingTime = 50 * time.Millisecond
	trapInterval = 2 * time.Millisecond
	// opening is too little of a question for any server to answer.
	opening = 4
)

var (
	errNotPaired = errors.New("the server's socket did not pair")
	errUnfit     = errors.New("the server blocks in its reads, or splices")
	errNoAnswer  = errors.New("the server did not answer in time")
)

// guard hears of panics on a probe's goroutines, which no loop covers.
type guard func(value any, stack func() []byte)

func (g guard) run(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			g(value, debug.Stack)
			err = fmt.Errorf("%w: the probe panicked", errNoAnswer)
		}
	}()
	return f()
}

// probe finds whether a server reads redirected bytes, and waits for them outside
// its reads. It sends a question in two parts with a trap between them, which keeps
// the second from a reader that blocks. See [bpf.Pair.TrapBlockingReader].
type probe struct {
	path    *bpf.FastPath
	guard   guard
	address netip.AddrPort
	question
	unfit  bpf.ServerID
	server bpf.ServerID // the one found
}

// run asks twice. With the postscript, a trapped reader is let go at once, before a
// signal can free it, and answers wrongly. Without, it says nothing, which gives
// away a server that has the same answer to everything.
func (p *probe) run(ctx context.Context) error {
	if err := p.round(ctx, p.postscript); err != nil {
		return err
	}
	return p.round(ctx, "")
}

func (p *probe) round(ctx context.Context, postscript string) error {
	conn, err := dialProbe(ctx, p.address, p.path, p.server)
	if err != nil {
		return err
	}
	defer conn.hangUp()
	if err := p.identify(conn); err != nil { // nothing is sent to a server that is not local
		return err
	}
	usual, err := p.begin(ctx, conn)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	switch answer, err := p.finish(conn, postscript); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errNoAnswer
	case err != nil || answer != usual:
		return errors.Join(errUnfit, err)
	}
	return nil
}

func (p *probe) identify(conn *probeConn) error {
	switch {
	case conn.awaitPairing():
	case p.server == bpf.ServerID{}:
		return errNotPaired
	default:
		return errors.New("the server changed during the probe")
	}
	if p.server = conn.pair.Server(); p.server == p.unfit {
		return errUnfit
	}
	return nil
}

// begin sends the opening, and returns once the server must be waiting for more. It
// learns that, and the usual answer, by asking on a later connection: a server that
// has got round to that one has got round to this.
func (p *probe) begin(ctx context.Context, conn *probeConn) (usual string, err error) {
	if _, err := io.WriteString(conn, p.text[:opening]); err != nil {
		return "", err
	}
	trapErr := conn.trapDuring(func() {
		began := time.Now()
		err = p.guard.run(func() (err error) {
			usual, err = p.askByTCP(ctx)
			return err
		})
		if err == nil {
			time.Sleep(settlingTime + time.Since(began)) // longer for a slow server
		}
	})
	return usual, errors.Join(err, trapErr)
}

func (p *probe) askByTCP(ctx context.Context) (string, error) {
	conn, err := dialProbe(ctx, p.address, nil, bpf.ServerID{})
	if err != nil {
		return "", err
	}
	defer conn.hangUp()
	if _, err := io.WriteString(conn, p.text); err != nil {
		return "", err
	}
	return p.readAnswer(conn.within(answerTime))
}

func (p *probe) finish(conn *probeConn, postscript string) (string, error) {
	if _, err := io.WriteString(conn, p.text[opening:]); err != nil {
		return "", err
	}
	if postscript != "" {
		_ = conn.pair.SendByTCP(conn, []byte(postscript)) // a quick server has answered and closed
	}
	return p.readAnswer(conn.within(lastAnswerTime))
}
