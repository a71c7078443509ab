package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

const apiPort = 6443

// A process is a running sluice node or sluice controller.
type process struct {
	role, socket string
	cmd          *exec.Cmd
	began        time.Time
	proc         procfs.Proc
}

func (b *bench) start(ctx context.Context, role string, environment ...string) (p *process, err error) {
	p = &process{role: role, socket: filepath.Join("/run", role+".sock"), began: time.Now()}
	p.cmd = exec.CommandContext(ctx, b.sluice, slices.Concat([]string{role, "--log-level=warn", "--probe-socket", p.socket}, planFlags)...)
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), environment...), os.Stderr
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	p.proc, err = procfs.NewProc(p.cmd.Process.Pid)
	return p, err
}

func (p *process) stop() error {
	if err := errors.Join(p.cmd.Process.Signal(syscall.SIGTERM), p.cmd.Wait()); err != nil {
		return fmt.Errorf("stop the %s: %w", p.role, err)
	}
	return nil
}

// cpu reads the process's CPU clock, as /proc counts only hundredths of a second.
func (p *process) cpu() time.Duration {
	const wholeProcess = 2 // see clock_getcpuclockid(3)
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^p.proc.PID<<3|wholeProcess), &used) // stop reports a process that has gone
	return time.Duration(used.Nano())
}

// usage is what a process has cost so far.
type usage struct {
	cpu            time.Duration
	received, sent uint64 // on its connections to the API server, with TLS
}

func (p *process) usage() (usage, error) {
	used := usage{cpu: p.cpu()}
	open, openErr := p.proc.FileDescriptorTargets()
	sockets, err := netlink.SocketDiagTCPInfo(unix.AF_INET)
	for _, s := range sockets {
		if s.TCPInfo != nil && s.InetDiagMsg.ID.DestinationPort == apiPort && slices.Contains(open, fmt.Sprintf("socket:[%d]", s.InetDiagMsg.INode)) {
			used.received, used.sent = used.received+s.TCPInfo.Bytes_received, used.sent+s.TCPInfo.Bytes_acked
		}
	}
	return used, errors.Join(openErr, err)
}

// awaitRest returns once the processes have used next to no CPU for a while.
func (b *bench) awaitRest(ctx context.Context, while time.Duration) {
	for ctx.Err() == nil {
		before := b.node.cpu() + b.controller.cpu()
		time.Sleep(while)
		if b.node.cpu()+b.controller.cpu()-before < while/20 {
			return
		}
	}
}

func (b *bench) keepProfile(ctx context.Context, p *process, column string) error {
	if b.profiles == "" {
		return nil
	}
	file, err := os.Create(filepath.Join(b.profiles, strings.NewReplacer(", ", "-", " ", "-").Replace(column)+"-"+p.role+".pprof"))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, b.sluice, "probe", "--socket", p.socket, "/debug/pprof/heap?gc=1")
	cmd.Stdout, cmd.Stderr = file, os.Stderr
	return errors.Join(cmd.Run(), file.Close())
}

// timeCommand runs sluice to its end. It must succeed, and print what is expected.
func (b *bench) timeCommand(ctx context.Context, row, expected string, arguments ...string) error {
	cmd, began := exec.CommandContext(ctx, b.sluice, arguments...), time.Now()
	output, err := cluster.Output(cmd)
	if err != nil {
		return err
	}
	if !strings.Contains(output, expected) {
		return fmt.Errorf("%s did not print %q:\n%.1000s", cmd, expected, output)
	}
	state := cmd.ProcessState
	b.table.add(row+": s (CPU s), peak MiB", "", "%.1f (%.1f), %d", time.Since(began).Seconds(),
		(state.UserTime() + state.SystemTime()).Seconds(), state.SysUsage().(*syscall.Rusage).Maxrss>>10)
	return nil
}
