package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

var errNoSandbox = errors.New("cannot be tried out")

// inNewNamespace gives work a thread of its own, which ends with it as it stays locked.
func inNewNamespace(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // the first thread never ends, and stands for the process
			defer runtime.UnlockOSThread()
			done <- inNewNamespace(work)
		} else if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			done <- fmt.Errorf("%w without the right to a scratch network namespace", errNoSandbox)
		} else {
			done <- work()
		}
	}()
	return <-done
}

const scratchPrefix = "sluice-doctor-"

// inNewCgroup runs a command in a new child of parent, whose path it is given.
func inNewCgroup(ctx context.Context, parent string, command []string) (err error) {
	noCgroup := fmt.Errorf("%w without the right to a scratch cgroup", errNoSandbox)
	path, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return noCgroup
	}
	defer func() { err = errors.Join(err, os.Remove(path)) }()
	cgroup, err := os.Open(path)
	if err != nil {
		return noCgroup
	}
	defer cgroup.Close()
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], path)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
	complaint, err := cmd.Output()
	switch {
	case cmd.Process == nil:
		return noCgroup // a pod's seccomp profile forbids clone3
	case len(complaint) > 0:
		return errors.New(strings.TrimSpace(string(complaint)))
	}
	return err
}

// SelfTest opens the fast path as an engine does, in the scratch cgroup that this
// process was started in. The caller prints the error, alone, on standard output.
func SelfTest(cgroup string) error {
	if !strings.HasPrefix(filepath.Base(cgroup), scratchPrefix) {
		return fmt.Errorf("%q is not a scratch cgroup", cgroup)
	}
	path, err := bpf.OpenFastPath(cgroup)
	if err != nil {
		return err
	}
	return path.Close()
}
