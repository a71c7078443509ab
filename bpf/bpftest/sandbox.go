// Package bpftest runs tests in a network namespace and a cgroup of their own,
// so that their eBPF programs and their traffic never touch the machine's.
package bpftest

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

// Sandbox is where an isolated test runs, with any process that it starts.
type Sandbox struct {
	// Cgroup is the path of the sandbox's cgroup v2 directory.
	Cgroup string
}

// Isolate runs body in a new network namespace, with only loopback up, and a
// new cgroup:
//
//	func TestSomething(t *testing.T) {
//		bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) { ... })
//	}
//
// It does so by running the test binary again for this test alone, and relays
// the result and output. Code outside body runs in both processes, so there
// should be little. Subtests of body share its sandbox. Without the privileges,
// the test is [Unavailable].
func Isolate(t *testing.T, body func(*Sandbox)) {
	t.Helper()
	cgroup := os.Getenv(cgroupVariable)
	if cgroup == "" {
		reexecute(t)
		return
	}
	must(t, "bring up loopback", bringUp("lo"))
	body(&Sandbox{Cgroup: cgroup})
}

// Unavailable skips a test that this machine cannot run, or fails it if the
// environment has SLUICE_TEST_BPF=required.
func Unavailable(t testing.TB, reason error) {
	t.Helper()
	if os.Getenv("SLUICE_TEST_BPF") == "required" {
		t.Fatalf("SLUICE_TEST_BPF=required, but: %v", reason)
	}
	t.Skip(reason)
}

// FastPath opens the fast path on the sandbox's cgroup until the test ends. On
// a kernel where it turns itself off, the test is [Unavailable].
func (s *Sandbox) FastPath(t testing.TB) *bpf.FastPath {
	t.Helper()
	path, err := bpf.OpenFastPath(s.Cgroup)
	if errors.Is(err, bpf.ErrUnsafeKernel) {
		Unavailable(t, err)
	}
	must(t, "open the fast path", err)
	t.Cleanup(func() { must(t, "close the fast path", path.Close()) })
	return path
}

// PinDir gives a directory, not yet made, on a BPF file system that is mounted nowhere
// and goes with the process.
func PinDir(t testing.TB) string {
	t.Helper()
	config, err := unix.Fsopen("bpf", unix.FSOPEN_CLOEXEC)
	must(t, "open a BPF file system", err)
	defer unix.Close(config)
	must(t, "create a BPF file system", unix.FsconfigCreate(config))
	mount, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, 0)
	must(t, "mount a BPF file system", err)
	return fmt.Sprintf("/proc/self/fd/%d/sluice", mount)
}

func must(t testing.TB, action string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", action, err)
	}
}
