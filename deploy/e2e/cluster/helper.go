package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// helperFlag marks a program that imports this package as started again to do
// one of the jobs below, which each need a process of their own.
const helperFlag = "--sluice-cluster-helper"

// Package initialisers run on the main thread, whose namespaces are the ones
// that /proc shows for a process.
func init() {
	if len(os.Args) < 4 || os.Args[1] != helperFlag {
		return
	}
	if err := runHelper(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func helperCommand(ctx context.Context, job, dir string, arguments ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "/proc/self/exe", append([]string{helperFlag, job, dir}, arguments...)...)
}

func runHelper(job, dir string, arguments []string) error {
	if job == "janitor" {
		return runJanitor(dir)
	}
	c, err := Open(dir)
	if err != nil {
		return err
	}
	host, err := c.Host(arguments[0])
	if err != nil {
		return err
	}
	if job == "init" {
		return host.runInit()
	}
	return host.enter(arguments[1], arguments[2:])
}

// enter replaces this process with command, in one of the host's cgroups and
// all its namespaces.
func (h *Host) enter(cgroup string, command []string) error {
	pid, err := h.initPID()
	if err != nil {
		return err
	}
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return err
	}
	workingDir, err := os.Getwd()
	if err = errors.Join(err, h.cgroups().child(cgroup).join()); err != nil {
		return err
	}
	arguments := []string{"nsenter", "--all", "--target", strconv.Itoa(pid), "env", "--chdir", workingDir}
	return syscall.Exec(nsenter, append(arguments, command...), os.Environ())
}

// A janitor takes the cluster down when the process that started it ends, which
// it sees as the end of its input. It has its own session, out of Ctrl-C's reach.
type janitor struct {
	cmd   *exec.Cmd
	input io.WriteCloser
}

func startJanitor(dir string) (*janitor, error) {
	cmd := helperCommand(context.Background(), "janitor", dir)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd, input}, cmd.Start()
}

func (j *janitor) dismiss() error {
	if j == nil {
		return nil
	}
	_, err := io.WriteString(j.input, "\n")
	return errors.Join(err, j.cmd.Wait())
}

func runJanitor(dir string) error {
	if n, _ := os.Stdin.Read(make([]byte, 1)); n > 0 {
		return nil
	}
	c, err := Open(dir)
	if err != nil {
		return err
	}
	return c.Down()
}
