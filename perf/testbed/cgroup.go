package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cgroup is the directory of a cgroup v2. It needs no controller: the core
// keeps cpu.stat.
type cgroup string

func (c cgroup) file(name string) string { return filepath.Join(string(c), name) }

func (c cgroup) cpuTime() (time.Duration, error) {
	stat, err := os.ReadFile(c.file("cpu.stat"))
	if err != nil {
		return 0, err
	}
	return parseCPUStat(string(stat))
}

// parseCPUStat takes usage_usec, the scheduler's exact run time. Its split into
// user_usec and system_usec is only sampled at ticks.
func parseCPUStat(stat string) (time.Duration, error) {
	for line := range strings.Lines(stat) {
		if micros, ok := strings.CutPrefix(line, "usage_usec "); ok {
			return time.ParseDuration(strings.TrimSpace(micros) + "us")
		}
	}
	return 0, errors.New("cpu.stat has no usage_usec")
}

func (c cgroup) pids() ([]string, error) {
	list, err := os.ReadFile(c.file("cgroup.procs"))
	return strings.Fields(string(list)), err
}

// memory is what the cgroup's processes hold, without their programs' text and the
// kernel's socket buffers. A page that several of them share counts once.
func (c cgroup) memory() (total int64, err error) {
	pids, err := c.pids()
	for _, pid := range pids {
		rollup, err := os.ReadFile("/proc/" + pid + "/smaps_rollup")
		if err != nil {
			return 0, err
		}
		total += parseRollup(string(rollup))
	}
	return total, err
}

func parseRollup(rollup string) (bytes int64) {
	for line := range strings.Lines(rollup) {
		if fields := strings.Fields(line); len(fields) == 3 && (fields[0] == "Pss_Anon:" || fields[0] == "Pss_Shmem:") {
			kib, _ := strconv.ParseInt(fields[1], 10, 64) // the kernel writes a number
			bytes += kib << 10
		}
	}
	return bytes
}

// remove kills what is in the cgroup, waits for it to go, and deletes the cgroup.
func (c cgroup) remove() error {
	killErr := os.WriteFile(c.file("cgroup.kill"), []byte("1"), 0)
	deadline := time.Now().Add(30 * time.Second)
	for {
		err := unix.Rmdir(string(c))
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("removing cgroup %s: %w", c, err), killErr)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
