package bpf_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
)

func expectError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func TestBadCgroupPath(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		_, err := bpf.OpenFastPath(path)
		expectError(t, err, bpf.ErrBadCgroup)
	}
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		_, err := bpf.OpenFastPath(filepath.Join(sandbox.Cgroup, "cgroup.procs"))
		expectError(t, err, bpf.ErrBadCgroup)
	})
}

func (r *rig) openOutside() {
	elsewhere := filepath.Join(r.sandbox.Cgroup, "elsewhere")
	check(r.t, os.MkdirAll(elsewhere, 0o755))
	_, err := bpf.OpenFastPath(elsewhere)
	expectError(r.t, err, bpf.ErrOutsideCgroup)
}

func TestProcessOutsideTheCgroup(t *testing.T) {
	withRig(t, (*rig).openOutside)
}

func TestTwoCapabilitiesAreEnough(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		bpftest.WithCapabilities(t, []int{unix.CAP_BPF, unix.CAP_NET_ADMIN}, func() {
			s := newSteeringRig(t)
			check(t, s.Add(everyAddress, 80))
			s.expectSteered("127.0.0.1:80")

			r := newRig(t, sandbox, "127.0.0.1:8000")
			r.connect().exchange(1, 2)
			r.expectBytes(1, 2)
		})
	})
}

func TestFewerCapabilitiesAreAPermissionError(t *testing.T) {
	withRig(t, func(r *rig) {
		for _, capabilities := range [][]int{nil, {unix.CAP_BPF}, {unix.CAP_NET_ADMIN}} {
			bpftest.WithCapabilities(t, capabilities, func() {
				_, err := bpf.OpenSteering()
				expectError(t, err, os.ErrPermission)
				_, err = bpf.OpenFastPath(r.sandbox.Cgroup)
				expectError(t, err, os.ErrPermission)
			})
		}
	})
}

func TestPairOutlivesClose(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		send(t, c, noise(100))
		r.expectBytes(100, 0)
		check(t, r.Close())

		expect(t, c.backend, noise(100))
		c.exchange(10, 20)
		_, _, err := r.Bytes()
		expectError(t, err, os.ErrClosed)
	})
}

func TestNoDescriptorLeaks(t *testing.T) {
	withRig(t, func(r *rig) {
		debug.SetGCPercent(-1) // or the collector would close what was leaked
		count := func() int {
			entries, err := os.ReadDir("/proc/self/fd")
			check(t, err)
			return len(entries)
		}
		before := count()

		steering, err := bpf.OpenSteering()
		check(t, err)
		check(t, steering.Close())
		path, err := bpf.OpenFastPath(r.sandbox.Cgroup)
		check(t, err)
		check(t, path.Close())
		r.openOutside()
		equal(t, "open descriptors", count(), before)
	})
}
