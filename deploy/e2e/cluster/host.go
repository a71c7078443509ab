package cluster

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Host is a set of namespaces and cgroups that behaves as a machine on the
// LAN. It sees the real machine's files.
type Host struct {
	Name       string
	IPv4, IPv6 netip.Addr

	cluster *Cluster
	number  int // the last part of its addresses
}

func (c *Cluster) newHost(name string, number int) *Host {
	return &Host{
		Name: name, cluster: c, number: number,
		IPv4: netip.MustParseAddr(fmt.Sprintf("10.200.0.%d", number)),
		IPv6: netip.MustParseAddr(fmt.Sprintf("fd00:200::%d", number)),
	}
}

func (h *Host) String() string { return h.Name }

func (h *Host) isNode() bool { return slices.Contains(h.cluster.Nodes, h) }

func (h *Host) cgroups() cgroups { return h.cluster.state.Cgroups.child(h.Name) }

func (h *Host) path(name string) string { return h.cluster.path(h.Name, name) }

// powerOn starts the host's init, and waits until the host can be entered.
func (h *Host) powerOn() error {
	if _, err := h.initPID(); err == nil {
		return fmt.Errorf("%s is already running", h)
	}
	if err := os.MkdirAll(h.path(""), 0o700); err != nil {
		return err
	}
	cmd := helperCommand(context.Background(), "init", h.cluster.Dir, h.Name)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", h, err)
	}
	err = h.awaitInit(bufio.NewReader(output))
	go func() { _ = cmd.Wait() }() // a running host only ends by being killed
	return err
}

func (h *Host) awaitInit(output *bufio.Reader) error {
	line, _ := output.ReadString('\n')
	if line == initReady {
		return nil
	}
	rest, _ := io.ReadAll(output)
	return fmt.Errorf("start %s: %s%s", h, line, rest)
}

// initPID asks the cgroup, which unlike a PID file cannot be out of date.
func (h *Host) initPID() (int, error) {
	text, _ := os.ReadFile(filepath.Join(h.cgroups().child("init")[0], "cgroup.procs"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("%s is not running", h)
	}
	return pid, nil
}

// Command prepares a program to run on the host, with the administrator's
// KUBECONFIG and none of this process's environment but PATH.
func (h *Host) Command(ctx context.Context, command ...string) *exec.Cmd {
	return h.commandIn(ctx, "commands", command)
}

func (h *Host) commandIn(ctx context.Context, cgroup string, command []string) *exec.Cmd {
	c := h.cluster
	cmd := helperCommand(ctx, "enter", c.Dir, append([]string{h.Name, cgroup}, command...)...)
	cmd.Env = []string{"PATH=" + searchPath(), "HOME=" + c.Dir, "KUBECONFIG=" + c.Kubeconfig()}
	cmd.WaitDelay = 5 * time.Second // cancelling ends nsenter, whose child keeps the output open
	return cmd
}

// Run gives what a program on the host printed.
func (h *Host) Run(ctx context.Context, command ...string) (string, error) {
	return Output(h.Command(ctx, command...))
}

// startDaemon leaves a program running, with a cgroup and a log of that name.
func (h *Host) startDaemon(ctx context.Context, name string, command ...string) error {
	log, err := os.OpenFile(h.path(name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := h.commandIn(ctx, name, append([]string{"setsid", "--fork"}, command...))
	cmd.Dir, cmd.Stdout, cmd.Stderr = h.path(""), log, log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("start %s on %s: %w", name, h, err)
	}
	return nil
}

// logTails gives the last lines of each daemon's log.
func (c *Cluster) logTails() string {
	logs, _ := filepath.Glob(c.path("*", "*.log"))
	if len(logs) == 0 {
		return ""
	}
	text, _ := exec.Command("tail", append([]string{"--verbose", "--lines=8"}, logs...)...).CombinedOutput()
	return string(text)
}
