// Package rig runs the built bin/sluice, with manifests and backends, in a network
// namespace and a cgroup that belong to one test.
package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/deploy/stress/wire"
)

// Patience is how long anything may take on a loaded machine.
const Patience = time.Minute

// A Rig is one scenario's sandbox.
type Rig struct {
	*bpftest.Sandbox
	// Folder holds the manifests.
	Folder string
	// Ledger is shared by the backends.
	Ledger *wire.Ledger
	// Authority signs the gateway's certificates.
	Authority *Authority

	t         *testing.T
	processes int
}

// Run runs a scenario as [bpftest.Isolate] does, but fails where that would skip.
func Run(t *testing.T, scenario func(*Rig)) {
	t.Helper()
	Must(t, os.Setenv("SLUICE_TEST_BPF", "required"))
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		scenario(&Rig{Sandbox: sandbox, Folder: t.TempDir(), Ledger: new(wire.Ledger), Authority: NewAuthority(t), t: t})
	})
}

// Write replaces a file of the folder in one step.
func (r *Rig) Write(name, text string) {
	r.t.Helper()
	hidden := filepath.Join(r.Folder, "."+name)
	Must(r.t, os.WriteFile(hidden, []byte(text), 0o600))
	Must(r.t, os.Rename(hidden, filepath.Join(r.Folder, name)))
}

// Report gives a scenario's line of figures, which `make stress` prints at its end.
func Report(t testing.TB, format string, figures ...any) {
	t.Helper()
	line := t.Name() + ": " + fmt.Sprintf(format, figures...)
	t.Log(line)
	if path := os.Getenv("SLUICE_STRESS_FIGURES"); path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		Must(t, err)
		defer file.Close()
		_, err = fmt.Fprintln(file, line)
		Must(t, err)
	}
}

// Scale chooses between a scenario's short and full form.
func Scale[T any](short, full T) T {
	if testing.Short() {
		return short
	}
	return full
}

// Eventually waits for a check to pass.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", Patience, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
