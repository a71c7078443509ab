package bpf_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
)

func TestWindowMovesAsBytesAreRead(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		for range 20 {
			c.exchange(bpf.Window, bpf.Window)
		}
		equal(t, "stopped", c.Stopped(), false)
		r.expectBytes(20*bpf.Window, 20*bpf.Window)
	})
}

func TestStalledReaderBlocksTheBackend(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		data, written := noise(32<<20), 0
		for written < len(data) {
			n, err := unix.Write(descriptor(t, c.backend), data[written:written+4096])
			if errors.Is(err, unix.EAGAIN) {
				break
			}
			check(t, err)
			written = min(written+n, len(data))
		}
		equal(t, "blocked, stopped", [2]bool{written < len(data), c.Stopped()}, [2]bool{true, true})
		expect(t, c, data[:written])
		r.expectBytes(0, bpf.Window)

		// Responses stay on TCP although nothing is unread. Requests must not join them.
		c.exchange(10, 20)
		r.expectBytes(10, bpf.Window)
	})
}

// This passes on any kernel: one that its version rules out still tries the self-test,
// which alone protects the releases of that series with other names.
func TestSelfTestRefusesOrRandomSizesArriveIntact(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		path, err := bpf.OpenOnAnyVersion(sandbox.Cgroup)
		if errors.Is(err, bpf.ErrUnsafeKernel) {
			t.Logf("the self-test fails: %v", err)
			return
		}
		check(t, err)
		defer path.Close()
		t.Log("the self-test passes")

		// Sizes are spread over the powers of two, so that most connections redirect
		// for a while and then fall back, from either side and at any point.
		r := &rig{path, t, sandbox, listen(t, "127.0.0.1:8000")}
		random := rand.New(rand.NewPCG(1, 2))
		total, stopped := 0, 0
		for range 40 {
			c := r.connect()
			for range 12 {
				total += transfer(t, random, c, c.backend, 1)
				total += transfer(t, random, c.backend, c, 1+random.IntN(4))
				c.Answered()
			}
			if c.Stopped() {
				stopped++
			}
			check(t, c.backend.CloseWrite())
			expectEOF(t, c)
			c.close()
		}
		to, from, err := r.Bytes()
		check(t, err)
		if to == 0 || from == 0 || int(to+from) >= total || stopped == 0 {
			t.Fatalf("%d and %d of %d bytes redirected, %d connections stopped: want both paths taken", to, from, total, stopped)
		}
	})
}

// transfer writes random pieces while reading in others, and returns their total size.
func transfer(t *testing.T, random *rand.Rand, from io.Writer, to io.Reader, writes int) int {
	t.Helper()
	size := func() int { return 1 + random.IntN(1<<random.IntN(20)) }
	var pieces [][]byte
	var whole []byte
	for range writes {
		piece := noise(size())
		pieces, whole = append(pieces, piece), append(whole, piece...)
	}
	done := make(chan error, 1)
	go func() {
		var failed error
		for _, piece := range pieces {
			_, err := from.Write(piece)
			failed = errors.Join(failed, err)
		}
		done <- failed
	}()
	for rest := whole; len(rest) > 0; {
		n := min(size(), len(rest))
		expect(t, to, rest[:n])
		rest = rest[n:]
	}
	check(t, <-done)
	return len(whole)
}

func TestDataThenFIN(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		send(t, c, noise(100))
		check(t, c.engine.CloseWrite())
		await(t, c.backend, unix.POLLRDHUP)
		expect(t, c.backend, noise(100))
		expectEOF(t, c.backend)

		send(t, c.backend, noise(2000))
		check(t, c.backend.Close())
		await(t, c.engine, unix.POLLRDHUP)
		expect(t, c, noise(2000))
		expectEOF(t, c)
		r.expectBytes(100, 2000)
	})
}

func TestFallingBackUnmapsTheBackend(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.exchange(100, 200)
		send(t, c.backend, noise(300)) // still unread when the engine falls back

		equal(t, "reserved beyond the window", c.Reserve(bpf.Window+1), false)
		equal(t, "reserved afterwards", c.Reserve(1), false)
		equal(t, "stopped", c.Stopped(), true)
		r.expectMapped(1)

		send(t, c, noise(400))
		await(t, c.backend, unix.POLLIN)
		queued, err := unix.IoctlGetInt(descriptor(t, c.backend), unix.SIOCINQ)
		check(t, err)
		equal(t, "FIONREAD", queued, 400)
		expect(t, c.backend, noise(400))
		send(t, c.backend, noise(500))
		expect(t, c, append(noise(300), noise(500)...))
		r.expectBytes(100, 500)
	})
}

func TestBlockingReaderSeesBothPaths(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		check(t, unix.SetNonblock(descriptor(t, c.backend), false))
		go func() { _, _ = io.Copy(struct{ io.Writer }{c.backend}, struct{ io.Reader }{c.backend}) }()
		for _, size := range []int{100, bpf.Window + 1, 200} {
			send(t, c, noise(size))
			expect(t, c, noise(size))
			c.Answered()
		}
		r.expectBytes(100, 100)
		check(t, c.engine.Close())
	})
}

func TestTCPIsRefusedWhileTheBackendIsMapped(t *testing.T) {
	for name, reserve := range map[string]bool{"reserved too early": true, "not reserved": false} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				c := r.connect()
				send(t, c, noise(bpf.Window))
				if reserve {
					equal(t, "reserved", c.Reserve(1), false)
				}
				if n, err := c.engine.Write(noise(1)); n != 0 || !errors.Is(err, unix.EACCES) {
					t.Fatalf("wrote %d bytes with error %v, want EACCES", n, err)
				}
				equal(t, "stopped", c.Stopped(), true)
				check(t, c.engine.Close())
				expect(t, c.backend, noise(bpf.Window))
				expectEOF(t, c.backend)
				r.expectBytes(bpf.Window, 0)
			})
		})
	}
}

func TestWriteToAClosedBackendTakesTCP(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		check(t, c.backend.Close())
		send(t, c, noise(100))
		await(t, c.engine, unix.POLLHUP) // the reset that TCP answers with
		equal(t, "stopped", c.Stopped(), true)
		r.expectBytes(0, 0)
	})
}

func TestPairDoesNotAllocate(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		message := noise(10)
		allocations := testing.AllocsPerRun(99, func() {
			_, _ = c.Write(message)
			_, _ = c.backend.Read(message)
			_, _ = c.backend.Write(message)
			_, _ = c.Read(message)
			c.Answered()
			_, _, _ = c.Drained(), c.Stopped(), c.Server()
		})
		equal(t, "allocations", allocations, 0)
		r.expectBytes(1000, 1000)
	})
}
