//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// A process runs in the background, in a process group of its own.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// start runs cmd until the test ends, and shows its last lines if the test failed.
func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{cmd: cmd, logPath: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logPath)
	must(t, err)
	defer log.Close()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setpgid = log, log, true
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.stop(t, syscall.SIGKILL)
		if lines := strings.Split(p.log(t), "\n"); t.Failed() {
			t.Logf("%s:\n%s", cmd, strings.Join(lines[max(0, len(lines)-40):], "\n"))
		}
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// stop signals the process and its children, and waits for it to end.
func (p *process) stop(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if p.running() {
		_ = syscall.Kill(-p.cmd.Process.Pid, signal) // fails only if it has just ended
	}
	select {
	case <-p.exited:
	case <-time.After(cluster.Patience):
		t.Fatalf("%s outlived the signal %q", p.cmd, signal)
	}
}

func (p *process) log(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(p.logPath)
	must(t, err)
	return string(text)
}

// awaitLog waits for as long as the process runs.
func (p *process) awaitLog(t *testing.T, text string) {
	t.Helper()
	await(t, func() error {
		if running := p.running(); strings.Contains(p.log(t), text) {
			return nil
		} else if !running {
			t.Fatalf("%s ended (%v) without printing %q", p.cmd, p.cmd.ProcessState, text)
		}
		return fmt.Errorf("%q is not in the log", text)
	})
}
