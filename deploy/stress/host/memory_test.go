//go:build e2e

package host

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"sluice.dev/sluice/deploy/stress/rig"
)

// kernelMemory reads what the kernel charges to a cgroup for sockets, maps and the like.
type kernelMemory struct {
	wrap  []string // starts a process in the cgroup
	bytes func() float64
}

// newKernelMemory uses the sandbox's cgroup, backends included, where cgroup v2 has the
// memory controller. Otherwise it makes a v1 cgroup for Sluice, under the one that we are in.
func newKernelMemory(s scene) kernelMemory {
	stat := filepath.Join(s.Cgroup, "memory.stat")
	if _, err := os.Stat(stat); err == nil {
		return kernelMemory{bytes: func() float64 {
			return s.number(stat, "kernel ") + s.number(stat, "sock ") - s.number(stat, "slab_reclaimable ")
		}}
	}
	own := s.find("/proc/self/cgroup", `(?m)^\d+:memory:(.*)$`)
	cgroup, err := os.MkdirTemp(filepath.Join("/sys/fs/cgroup/memory", own), "sluice-test-")
	rig.Must(s.t, err)
	s.t.Cleanup(func() { rig.Eventually(s.t, func() error { return os.Remove(cgroup) }) })
	// Sockets' buffers are counted only once they have a limit.
	rig.Must(s.t, os.WriteFile(cgroup+"/memory.kmem.tcp.limit_in_bytes", []byte("64G"), 0))
	return kernelMemory{
		wrap: []string{"sh", "-c", `echo $$ > "$0" && exec "$@"`, cgroup + "/cgroup.procs"},
		bytes: func() float64 {
			return s.number(cgroup+"/memory.kmem.usage_in_bytes", "") + s.number(cgroup+"/memory.kmem.tcp.usage_in_bytes", "")
		},
	}
}

func (s scene) number(path, label string) float64 {
	value, err := strconv.ParseFloat(s.find(path, `(?m)^`+label+`(\d+)$`), 64)
	rig.Must(s.t, err)
	return value
}

// find gives what the pattern's group captures in a file.
func (s scene) find(path, pattern string) string {
	text, err := os.ReadFile(path)
	rig.Must(s.t, err)
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		s.t.Fatalf("nothing matches %s in %s", pattern, path)
	}
	return string(match[1])
}
