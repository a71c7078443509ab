package bpf_test

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

// takeAllButOne fills slots, which stay taken although their sockets are closed.
func (r *rig) takeAllButOne() {
	for range bpf.Slots - 1 {
		fd := newSocket(r.t)
		_, err := r.Register(fd, bpf.ServerID{})
		check(r.t, err)
		unix.Close(fd)
	}
}

func TestFullTable(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		r.takeAllButOne()
		fd := newSocket(t)
		defer unix.Close(fd)
		_, err := r.Register(fd, bpf.ServerID{})
		equal(t, "ErrFull", errors.Is(err, bpf.ErrFull), true)
		c.exchange(1, 2)

		c.close()
		c.Release() // frees nothing more
		r.connect().exchange(10, 20)
		r.expectBytes(11, 22)
		_, err = r.Register(fd, bpf.ServerID{})
		equal(t, "ErrFull again", errors.Is(err, bpf.ErrFull), true)
	})
}

func TestSlotIsReusedLastAndClean(t *testing.T) {
	withRig(t, func(r *rig) {
		old := r.connect()
		send(t, old, noise(1))
		send(t, old.backend, noise(bpf.Window))
		send(t, old.backend, noise(1))
		equal(t, "the first owner stopped", old.Stopped(), true)
		check(t, old.engine.Close())
		old.Release()

		r.takeAllButOne()
		next := r.connect()
		equal(t, "slot", next.Slot(), old.Slot())
		next.exchange(bpf.Window, bpf.Window)
		r.expectBytes(1+bpf.Window, 2*bpf.Window)
	})
}

func TestLingeringBackendLeavesTheNextOwnerAlone(t *testing.T) {
	withRig(t, func(r *rig) {
		old := r.connect()
		send(t, old, noise(100))
		check(t, old.engine.Close())
		old.Release()
		r.takeAllButOne()
		next := r.connect()

		expect(t, old.backend, noise(100))
		send(t, old.backend, noise(5))
		next.exchange(10, 20)
		equal(t, "stopped, drained", [2]bool{next.Stopped(), next.Drained()}, [2]bool{false, true})
		r.expectBytes(110, 20)
	})
}

func TestFailedRegistrationTakesNoSlot(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		for _, fd := range []int{-1, descriptor(t, c.engine)} {
			if _, err := r.Register(fd, bpf.ServerID{}); err == nil {
				t.Fatalf("registered descriptor %d", fd)
			}
		}
		r.takeAllButOne()
		c.exchange(1, 2)
		r.expectBytes(1, 2)
	})
}
