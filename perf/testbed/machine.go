package testbed

import (
	"errors"
	"fmt"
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

// machineCPUTime grows by the time that the machine's CPUs are not idle. It
// counts from idle time because a tickless kernel measures that, while it only
// samples busy time.
func machineCPUTime() (time.Duration, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	stat, err := fs.Stat()
	if err != nil {
		return 0, err
	}
	var now unix.Timespec // unlike Go's monotonic clock, the same in every process
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		return 0, err
	}
	idle := time.Duration((stat.CPUTotal.Idle + stat.CPUTotal.Iowait) * float64(time.Second))
	return time.Duration(now.Nano())*time.Duration(len(stat.CPU)) - idle, nil
}
