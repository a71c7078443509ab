package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Host is a network namespace, a cgroup and some CPUs.
type Host struct {
	name      string
	namespace netns.NsHandle
	cgroup    cgroup
	cpus      []int
}

// Process is a program started on a host. It ends with the testbed at the latest.
type Process struct {
	cmd    *exec.Cmd
	output bytes.Buffer // owned by cmd until exited is closed
	exited chan struct{}
}

// Start runs a command on the host. The process is born in the host's
// namespace and cgroup and on its CPUs, so nothing of it escapes the accounts.
func (h *Host) Start(command []string) (*Process, error) {
	group, err := os.Open(string(h.cgroup))
	if err != nil {
		return nil, err
	}
	defer group.Close()

	p := &Process{cmd: exec.Command(command[0], command[1:]...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	p.cmd.WaitDelay = time.Second // orphaned workers may hold the output open
	p.cmd.SysProcAttr = &syscall.SysProcAttr{
		UseCgroupFD: true, CgroupFD: int(group.Fd()),
		Setpgid:   true,            // Ctrl-C is for us, who then clean up in order
		Pdeathsig: syscall.SIGTERM, // for when we are killed outright
	}
	if err := h.inside(func() error { return startPinned(p.cmd, h.cpus) }); err != nil {
		return nil, fmt.Errorf("starting %s on the %s: %w", command[0], h.name, err)
	}
	go func() {
		_ = p.cmd.Wait() // the outcome is in ProcessState
		close(p.exited)
	}()
	return p, nil
}

func startPinned(cmd *exec.Cmd, cpus []int) error {
	var only unix.CPUSet
	for _, cpu := range cpus {
		only.Set(cpu)
	}
	if err := unix.SchedSetaffinity(0, &only); err != nil {
		return err
	}
	return cmd.Start()
}

// Run runs a command on the host to its end, and returns what it printed.
func (h *Host) Run(ctx context.Context, command []string) ([]byte, error) {
	p, err := h.Start(command)
	if err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		_ = p.cmd.Process.Kill() // fails only if it has just ended
		return nil, context.Cause(ctx)
	case <-p.exited:
	}
	if !p.cmd.ProcessState.Success() {
		return nil, p.Exited()
	}
	return p.output.Bytes(), nil
}

// PIDs lists the host's processes.
func (h *Host) PIDs() ([]string, error) { return h.cgroup.pids() }

// Exited returns nil while the process runs, and then how it ended.
func (p *Process) Exited() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended (%v): %s", filepath.Base(p.cmd.Path), p.cmd.ProcessState, p.lastOutput())
	default:
		return nil
	}
}

// Stop kills the process and returns the end of what it printed.
func (p *Process) Stop() string {
	select {
	case <-p.exited:
	default:
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // fails only if it has just ended
		<-p.exited
	}
	return p.lastOutput()
}

func (p *Process) lastOutput() string {
	output := bytes.TrimSpace(p.output.Bytes())
	return string(output[max(0, len(output)-2000):])
}

// Accepted counts the TCP connections accepted so far on the process's host.
func (p *Process) Accepted() (int64, error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	snmp, err := proc.Snmp()
	if err != nil {
		return 0, err
	}
	if snmp.PassiveOpens == nil {
		return 0, errors.New("the kernel does not count accepted connections")
	}
	return int64(*snmp.PassiveOpens), nil
}
