package testbed

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// CheckPrivileges says why this process could not build a testbed.
func CheckPrivileges(cgroupRoot string) error {
	var sets [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return fmt.Errorf("reading capabilities: %w", err)
	}
	const needed = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN
	if sets[0].Effective&needed != needed {
		return errors.New("making network namespaces needs CAP_SYS_ADMIN and CAP_NET_ADMIN: run as root, with sudo")
	}
	if err := unix.Access(cgroupRoot, unix.W_OK); err != nil {
		return fmt.Errorf("cannot make a cgroup in %s: %w", cgroupRoot, err)
	}
	return nil
}

// CPUs says where the hosts run. The load shares its CPU with the backend.
type CPUs struct {
	Gateway int `json:"gateway"`
	Load    int `json:"load"`
	// SameCore is set when the two are hardware threads of one core.
	SameCore bool `json:"sameCore"`
}

// PickCPUs chooses two of the CPUs that this process may use.
func PickCPUs() (CPUs, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return CPUs{}, fmt.Errorf("reading CPU affinity: %w", err)
	}
	var allowed []int
	for cpu := 0; len(allowed) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			allowed = append(allowed, cpu)
		}
	}
	return pickCPUs(allowed, coreOf)
}

// pickCPUs gives the gateway the last CPU, as interrupts favour the first, and
// the load the nearest one on another core, which most likely shares its cache.
func pickCPUs(allowed []int, coreOf func(int) string) (CPUs, error) {
	last := len(allowed) - 1
	if last < 1 {
		return CPUs{}, errors.New("two CPUs are needed, one for the gateway and one for the load; only one is allowed")
	}
	for i := last - 1; i >= 0; i-- {
		if coreOf(allowed[i]) != coreOf(allowed[last]) {
			return CPUs{Gateway: allowed[last], Load: allowed[i]}, nil
		}
	}
	return CPUs{Gateway: allowed[last], Load: allowed[last-1], SameCore: true}, nil
}

// coreOf identifies a CPU's core by the list of its hardware threads.
func coreOf(cpu int) string {
	siblings, err := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
	if err != nil {
		return fmt.Sprint(cpu)
	}
	return string(siblings)
}

var epoch = time.Now()

// MachineCPUTime grows by the time that the machine's CPUs are not idle. It
// counts from idle time because a tickless kernel measures that, while it only
// samples busy time.
func MachineCPUTime() (time.Duration, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	stat, err := fs.Stat()
	if err != nil {
		return 0, err
	}
	idle := time.Duration((stat.CPUTotal.Idle + stat.CPUTotal.Iowait) * float64(time.Second))
	return time.Since(epoch)*time.Duration(len(stat.CPU)) - idle, nil
}
