//go:build e2e

package overload

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sluice.dev/sluice/deploy/stress/rig"
)

// A memoryCap is a cgroup of the test's own.
type memoryCap struct {
	t      *testing.T
	folder string
	v1     bool
}

func newMemoryCap(t *testing.T, r *rig.Rig, limit int) *memoryCap {
	c := &memoryCap{t: t}
	own, err := os.ReadFile("/proc/self/cgroup")
	rig.Must(t, err)
	if _, rest, ok := strings.Cut(string(own), ":memory:"); ok {
		path, _, _ := strings.Cut(rest, "\n")
		c.v1, c.folder = true, filepath.Join("/sys/fs/cgroup/memory", path, fmt.Sprint("sluice-overload-", os.Getpid()))
		c.create()
		c.set("memory.limit_in_bytes", limit)
		c.set("memory.swappiness", 0)
		c.set("memory.kmem.tcp.limit_in_bytes", 1<<40) // only a limit makes it count socket buffers
		return c
	}
	// A cgroup with processes cannot give its children a controller, so the test steps aside.
	aside := &memoryCap{t: t, folder: filepath.Join(r.Cgroup, "test")}
	aside.create()
	aside.set("cgroup.procs", os.Getpid())
	sandbox := &memoryCap{t: t, folder: r.Cgroup}
	sandbox.set("cgroup.subtree_control", "+memory")
	t.Cleanup(func() {
		sandbox.set("cgroup.subtree_control", "-memory")
		sandbox.set("cgroup.procs", os.Getpid())
	})
	c.folder = filepath.Join(r.Cgroup, "capped")
	c.create()
	c.set("memory.max", limit)
	return c
}

func (c *memoryCap) create() {
	rig.Must(c.t, os.Mkdir(c.folder, 0o755))
	c.t.Cleanup(func() { rig.Eventually(c.t, func() error { return os.Remove(c.folder) }) })
}

func (c *memoryCap) set(file string, value any) {
	rig.Must(c.t, os.WriteFile(filepath.Join(c.folder, file), fmt.Append(nil, value), 0o600))
}

// wrap is a command that executes its arguments in the cgroup.
func (c *memoryCap) wrap() []string {
	return []string{"sh", "-c", `echo $$ > "$0" && exec "$@"`, filepath.Join(c.folder, "cgroup.procs")}
}

// read gives the number after a key in a file, or the file's only number.
func (c *memoryCap) read(file, key string) int {
	text, _ := os.ReadFile(filepath.Join(c.folder, file))
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, key); ok {
			n, _ := strconv.Atoi(strings.TrimSpace(value))
			return n
		}
	}
	c.t.Errorf("%s has no %q", file, key)
	return 0
}

// used is what the kernel cannot reclaim, with the socket buffers that only v2 enforces.
func (c *memoryCap) used() int {
	if c.v1 {
		return c.read("memory.stat", "rss ") + c.read("memory.kmem.usage_in_bytes", "") + c.read("memory.kmem.tcp.usage_in_bytes", "")
	}
	return c.read("memory.current", "") - c.read("memory.stat", "file ")
}
