package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// Options say how to run `sluice serve`.
type Options struct {
	// Args follow the rig's own -f, --admin and --cgroup.
	Args []string
	// Folder replaces the rig's.
	Folder string
	// NoBPF runs it without capabilities, so that it falls back on plain sockets.
	NoBPF bool
	// Wrap is a command that executes the rest of its arguments, such as prlimit.
	Wrap []string
	Env  []string
}

// A Sluice is a process. It is killed when the test ends, and its log shown if that failed.
type Sluice struct {
	*os.Process
	// Admin is its own address for health checks and metrics.
	Admin string

	t       *testing.T
	logPath string
	exited  chan struct{}
	err     error
}

// Serve starts Sluice, waits until it is ready, and checks that it uses eBPF unless told not to.
func (r *Rig) Serve(o Options) *Sluice {
	r.t.Helper()
	s := r.Start(o)
	s.AwaitReady()
	for _, series := range []string{"sluice_steering_enabled", "sluice_fast_path_enabled"} {
		want := !o.NoBPF && (series == "sluice_steering_enabled" || !slices.Contains(o.Args, "--fast-path=off"))
		if got := s.Metric(series) == 1; got != want {
			r.t.Fatalf("%s is %v, want %v", series, got, want)
		}
	}
	return s
}

// Start does not wait. The program is the checkout's bin/sluice, or $SLUICE_STRESS_PROGRAM.
func (r *Rig) Start(o Options) *Sluice {
	r.t.Helper()
	r.processes++
	s := &Sluice{
		Admin: fmt.Sprintf("127.0.0.1:%d", 19000+r.processes),
		t:     r.t, logPath: filepath.Join(r.t.TempDir(), "log"), exited: make(chan struct{}),
	}
	if o.NoBPF {
		o.Wrap = slices.Concat(o.Wrap, []string{"setpriv", "--bounding-set=-all", "--inh-caps=-all"})
	}
	program := cmp.Or(os.Getenv("SLUICE_STRESS_PROGRAM"), "../../../bin/sluice")
	own := []string{program, "serve", "-f", cmp.Or(o.Folder, r.Folder), "--admin", s.Admin, "--cgroup", r.Cgroup}
	s.launch(slices.Concat(o.Wrap, own, o.Args), o.Env)
	return s
}

func (s *Sluice) launch(argv, env []string) {
	s.t.Helper()
	log, err := os.Create(s.logPath)
	Must(s.t, err)
	defer log.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr, cmd.Env = log, append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that is killed runs no cleanup
	Must(s.t, cmd.Start())
	s.Process = cmd.Process
	go func() {
		s.err = cmd.Wait()
		close(s.exited)
	}()
	s.t.Cleanup(func() {
		if s.Kill(); s.t.Failed() {
			text := s.Log()
			s.t.Logf("the log of process %d ends:\n%s", s.Pid, text[max(0, len(text)-4000):])
		}
	})
}

// AwaitReady waits for /readyz to pass.
func (s *Sluice) AwaitReady() {
	s.t.Helper()
	Eventually(s.t, func() error {
		if !s.Running() {
			s.t.Fatalf("sluice ended with %v", s.err)
		}
		_, err := s.Ask("/readyz")
		return err
	})
}

// Running reports whether the process has yet to exit.
func (s *Sluice) Running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the process to exit, and gives an error unless its status is 0.
func (s *Sluice) Wait() error {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(Patience):
		s.t.Fatalf("process %d did not exit", s.Pid)
	}
	return s.err
}

// Stop sends SIGTERM, and requires a clean exit.
func (s *Sluice) Stop() {
	s.t.Helper()
	Must(s.t, s.Signal(syscall.SIGTERM))
	Must(s.t, s.Wait())
}

// Kill sends SIGKILL, and waits for the process to be gone.
func (s *Sluice) Kill() {
	_ = s.Process.Kill() // fails only if it has ended
	<-s.exited
}

// Log gives what the process has written to standard error.
func (s *Sluice) Log() string {
	text, err := os.ReadFile(s.logPath)
	Must(s.t, err)
	return string(text)
}
