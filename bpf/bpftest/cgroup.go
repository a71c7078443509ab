package bpftest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

// newCgroup makes a cgroup, which is emptied and removed when the test ends.
func newCgroup(t *testing.T) *os.File {
	t.Helper()
	root, err := bpf.CgroupRoot()
	if err != nil {
		Unavailable(t, err)
	}
	path, err := os.MkdirTemp(root, "sluice-test-")
	if err != nil {
		Unavailable(t, fmt.Errorf("cgroup v2 is not writable: %w", err))
	}
	t.Cleanup(func() { must(t, "remove the sandbox's cgroup", destroyCgroup(path)) })
	must(t, "let other users attach to the cgroup", os.Chmod(path, 0o755))
	directory, err := os.Open(path)
	must(t, "open the sandbox's cgroup", err)
	t.Cleanup(func() { directory.Close() })
	return directory
}

// destroyCgroup ends whatever the test left running, and waits for it to go.
func destroyCgroup(path string) error {
	if err := os.WriteFile(filepath.Join(path, "cgroup.kill"), []byte("1"), 0); err != nil {
		return err
	}
	deadline := time.Now().Add(30 * time.Second)
	for {
		err := removeCgroups(path)
		if !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// removeCgroups removes directories only: a cgroup's files cannot be unlinked.
func removeCgroups(path string) error {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeCgroups(filepath.Join(path, entry.Name())))
		}
	}
	return errors.Join(err, unix.Rmdir(path))
}
