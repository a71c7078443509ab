package bpf

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"golang.org/x/sys/unix"
)

// ErrOutsideCgroup means that the programs do not see this process's sockets.
var ErrOutsideCgroup = errors.New("this process is outside that cgroup")

// floodSize is several times what a trial's socket buffers and the window hold.
const floodSize = 2 << 20

// selfTest shows that this kernel's sockmap behaves as the guard assumes.
func (f *FastPath) selfTest() error {
	payload := make([]byte, floodSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(payload) // never fails
	for _, check := range []struct {
		name string
		run  func(*trial, []byte) error
	}{
		{"writes to a backend", testRequests},
		{"writes from a backend", testResponses},
		{"a backend that blocks", testTrap},
	} {
		t, err := newTrial(f)
		if err != nil {
			return err
		}
		err = check.run(t, payload)
		t.close()
		if err != nil {
			return fmt.Errorf("%w: %s: %w", ErrUnsafeKernel, check.name, err)
		}
	}
	return nil
}

// testRequests fills the window, and then falls back to TCP.
func testRequests(t *trial, payload []byte) error {
	if !t.pair.Reserve(Window) {
		return errors.New("an empty window has no room")
	}
	if err := sendAndMeasure(t.engine, t.backend, payload[:Window]); err != nil {
		return fmt.Errorf("redirected: %w", err)
	}
	t.pair.Answered()
	if t.pair.Reserve(len(payload)) {
		return errors.New("a write beyond the window did not fall back")
	}
	if err := sendAndMeasure(t.engine, t.backend, payload[:100]); err != nil {
		return fmt.Errorf("after falling back: %w", err)
	}
	if err := flood(t.engine, t.backend, payload); err != nil {
		return err
	}
	return t.expectRedirected(Window, 0)
}

// testResponses leaves redirected bytes unread while TCP bytes arrive behind them.
func testResponses(t *trial, payload []byte) error {
	if err := flood(t.backend, t.engine, payload); err != nil {
		return err
	}
	return t.expectRedirected(0, Window)
}

// testTrap shows that a blocked reader misses redirected bytes once it is trapped.
func testTrap(t *trial, payload []byte) error {
	if err := t.pair.TrapBlockingReader(t.engine); err != nil {
		return err
	}
	if err := t.backend.awaitUrgentMark(true); err != nil {
		return err
	}
	read := make(chan error, 1)
	go func() { read <- t.backend.expectOnlyEOF() }()
	err := t.backend.awaitUrgentMark(false) // the reader has passed it, and so is waiting
	if err == nil {
		_, err = t.engine.Write(payload[:1])
	}
	return errors.Join(err, t.engine.CloseWrite(), <-read)
}

// sendAndMeasure checks that FIONREAD sees the data, and that it arrives.
func sendAndMeasure(from, to trialSocket, data []byte) error {
	if _, err := from.Write(data); errors.Is(err, unix.EACCES) {
		return errors.New("the program was shown more bytes than were written") // and so refused them
	} else if err != nil {
		return err
	}
	if err := to.expectQueued(len(data)); err != nil {
		return err
	}
	return to.expect(data)
}

// flood sends the payload to a reader that reads only while the writer is
// blocked. Exactly those bytes must arrive, in order.
func flood(from, to trialSocket, payload []byte) error {
	for rest := payload; len(rest) > 0; {
		n, err := from.fill(rest)
		if err != nil {
			return err
		}
		if n == len(payload) {
			return fmt.Errorf("no backpressure: %d bytes were taken with the reader stalled", n)
		}
		if err := to.expect(rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	if err := from.CloseWrite(); err != nil {
		return err
	}
	extra, err := io.CopyN(io.Discard, to, 1)
	if extra > 0 {
		return errors.New("more bytes arrived than were written")
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
