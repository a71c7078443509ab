package bpf_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

// edgeReader reads as the engine does: woken by an edge, and on until EAGAIN or
// until a short read leaves the pair drained.
type edgeReader struct {
	*connection
	epoll int
	got   []byte
}

func newEdgeReader(c *connection) *edgeReader {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	check(c.t, err)
	c.t.Cleanup(func() { unix.Close(epoll) })
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET}
	check(c.t, unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, descriptor(c.t, c.engine), &event))
	return &edgeReader{connection: c, epoll: epoll}
}

func (e *edgeReader) awaitEdge() {
	for {
		n, err := unix.EpollWait(e.epoll, make([]unix.EpollEvent, 1), int(patience.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			equal(e.t, "wake-ups", n, 1)
			return
		}
	}
}

// turn handles one wake-up, and returns how many reads that took.
func (e *edgeReader) turn() (reads int) {
	e.awaitEdge()
	buffer := make([]byte, 2*bpf.Window)
	for reads = 1; ; reads++ {
		n, err := unix.Read(descriptor(e.t, e.engine), buffer)
		if errors.Is(err, unix.EAGAIN) {
			return reads
		}
		check(e.t, err)
		e.got = append(e.got, buffer[:n]...)
		e.Received(n)
		if n < len(buffer) && e.Drained() {
			return reads
		}
	}
}

func (e *edgeReader) expect(want []byte) {
	for e.got = nil; len(e.got) < len(want); {
		e.turn()
	}
	equal(e.t, "intact", bytes.Equal(e.got, want), true)
}

func TestOneReadServesAnEdge(t *testing.T) {
	withRig(t, func(r *rig) {
		e := newEdgeReader(r.connect())
		for range 10 {
			send(t, e.backend, noise(100))
			send(t, e.backend, noise(200))
			equal(t, "reads", e.turn(), 1)
		}
		equal(t, "bytes read", len(e.got), 3000)
		r.expectBytes(0, 3000)
	})
}

func TestNotDrainedWhileTCPWaitsBehind(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		send(t, c.backend, noise(bpf.Window))
		send(t, c.backend, noise(10))
		expect(t, c, noise(bpf.Window))
		equal(t, "drained with TCP bytes unread", c.Drained(), false)
		expect(t, c, noise(10))
		equal(t, "drained after a read from TCP", c.Drained(), true)
		r.expectBytes(0, bpf.Window)
	})
}

func TestNoEdgeIsLostAtTheFallBack(t *testing.T) {
	withRig(t, func(r *rig) {
		random := rand.New(rand.NewPCG(3, 4))
		redirected, rounds := 0, 200
		if testing.Short() {
			rounds = 30
		}
		for range rounds {
			e := newEdgeReader(r.connect())
			data, first := noise(2*bpf.Window+1), 1+random.IntN(bpf.Window)
			send(t, e.backend, data[:first])
			go func() { _, _ = e.backend.Write(data[first:]) }() // too large to redirect whole
			e.expect(data)
			equal(t, "stopped", e.Stopped(), true)
			redirected += first
			e.close()
		}
		r.expectBytes(0, redirected)
	})
}
