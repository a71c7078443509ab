package interop

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30

	// patience only bounds a failing test.
	patience = 30 * time.Second
)

// payload gives size bytes that never repeat, and are the same for the same size.
func payload(size int) io.Reader {
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[:], uint64(size))
	return io.LimitReader(rand.NewChaCha8(seed), int64(size))
}

func payloadBytes(size int) []byte {
	data, _ := io.ReadAll(payload(size)) // a payload cannot fail
	return data
}

func payloadFile(t *testing.T, size int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "payload")
	must(t, os.WriteFile(path, payloadBytes(size), 0o600))
	return path
}

func payloadHash(size int) string { return hashOf(payload(size)) }

// hashOf gives the SHA-256 of all that r holds, or the text of its error, which equals no hash.
func hashOf(r io.Reader) string {
	hash := sha256.New()
	if _, err := io.Copy(hash, r); err != nil {
		return err.Error()
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// bounded gives a context that ends with the test, or with our patience.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// eventually repeats check until it passes.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", patience, err)
		}
	}
}

func receive[T any](t *testing.T, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatalf("after %v, still waiting for %s", patience, what)
		panic("unreachable")
	}
}

// tool prepares to run a program that a Debian package provides.
func tool(t *testing.T, name, debianPackage string, arguments ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(bounded(t), name, arguments...)
	if cmd.Err != nil {
		t.Fatalf("%s is missing: apt-get install %s", name, debianPackage)
	}
	// The caller's proxy settings and configuration files must not steer a client.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return cmd
}

// output runs a command that must succeed, and gives what it printed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
