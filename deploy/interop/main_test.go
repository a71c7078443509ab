package interop

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

const (
	checkout = "../.."
	// cgroupVariable tells the second process that it is in the sandbox, and names its cgroup.
	cgroupVariable = "SLUICE_INTEROP_CGROUP"
)

// TestMain builds Sluice, which may need the network, and then runs this
// program again in a sandbox that has only loopback.
func TestMain(m *testing.M) {
	var err error
	if os.Getenv(cgroupVariable) != "" {
		if err = passThrough(exec.Command("ip", "link", "set", "lo", "up")); err == nil {
			os.Exit(m.Run())
		}
	} else if err = passThrough(exec.Command("make", "-s", "-C", checkout, "bin/sluice")); err == nil {
		err = runSandboxed()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runSandboxed gives the tests a cgroup and a network namespace for Sluice's
// eBPF programs, and a PID namespace so that nothing outlives them.
func runSandboxed() (err error) {
	cgroup, err := newCgroup()
	if err != nil {
		return fmt.Errorf("these tests need root and cgroup v2: %w", err)
	}
	defer func() { err = errors.Join(err, cgroup.Close(), os.Remove(cgroup.Name())) }()
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C ends the tests; stay to remove the cgroup

	cmd := exec.Command("unshare", append([]string{"--net", "--pid", "--mount-proc", "--kill-child"}, os.Args...)...)
	cmd.Env = append(os.Environ(), cgroupVariable+"="+cgroup.Name())
	cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
	return passThrough(cmd)
}

func newCgroup() (*os.File, error) {
	root, err := exec.Command("findmnt", "--types=cgroup2", "--first-only", "--noheadings", "--output=TARGET").Output()
	if err != nil {
		return nil, fmt.Errorf("findmnt: %w", err)
	}
	path, err := os.MkdirTemp(strings.TrimSpace(string(root)), "sluice-interop-")
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func passThrough(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd.Args[0], err)
	}
	return nil
}
