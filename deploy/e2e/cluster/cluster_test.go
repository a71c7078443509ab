//go:build e2e

package cluster

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// emptyHosts starts a cluster's LAN with one node, and no Kubernetes.
func emptyHosts(t *testing.T) *Cluster {
	c, err := create(filepath.Join(t.TempDir(), "cluster"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Down(); err != nil {
			t.Error(err)
		}
	})
	if err := inOrder(
		c.state.Cgroups.createParent, c.ControlPlane.powerOn, c.Nodes[0].powerOn,
		func() error { return c.makeLAN(t.Context()) },
		func() error { return c.Nodes[0].plugIn(t.Context()) },
	); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestHostsAreContained(t *testing.T) {
	c := emptyHosts(t)
	emptyHosts(t) // clusters share nothing, so another can have the same addresses
	for script, want := range map[string]string{
		"ip -4 route show default; ip -6 route show default":            "",
		"ip -brief link show up | cut -d ' ' -f 1 | cut -d @ -f 1":      "lo\neth0",
		"find /proc/sys/kernel/core_pattern /sys/kernel/mm -writable":   "",
		"find /proc/sys/net/ipv4/ip_forward -writable -printf writable": "writable",
		"cut -d : -f 3 /proc/self/cgroup | sort -u":                     "/commands",
	} {
		if got, err := c.Nodes[0].Run(t.Context(), "sh", "-c", script); err != nil || got != want {
			t.Errorf("%s gave %q, want %q (%v)", script, got, want, err)
		}
	}
}

func TestClusterGoesWithItsOwner(t *testing.T) {
	c := emptyHosts(t)
	janitor := c.janitor
	c.janitor = nil
	// The kernel closes the janitor's input just so when the owner dies.
	if err := errors.Join(janitor.input.Close(), janitor.cmd.Wait()); err != nil {
		t.Fatal(err)
	}
	for _, path := range append(c.state.Cgroups, c.Dir) { // a cgroup with a process cannot be removed
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s is left: %v", path, err)
		}
	}
}

func TestMissingProgramIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	_, err := Start(t.Context(), filepath.Join(t.TempDir(), "cluster"))
	if err == nil || !strings.Contains(err.Error(), "kubelet is missing: run .ci/tools") {
		t.Errorf("got %v", err)
	}
}
