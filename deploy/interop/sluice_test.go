package interop

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A sluice is a running `sluice serve`.
type sluice struct {
	cmd    *exec.Cmd
	folder string
	admin  port
	exited chan struct{}
}

// serve runs Sluice until the test ends, and shows its log if the test failed.
func serve(t *testing.T, m manifests, environment ...string) *sluice {
	t.Helper()
	s := &sluice{folder: t.TempDir(), admin: newPort(), exited: make(chan struct{})}
	render(t, s.folder, "gateway.yaml", m)
	s.setCertificate(t, gatewayCertificate)
	s.cmd = exec.Command(filepath.Join(checkout, "bin/sluice"), "serve", "-f", s.folder,
		"--admin", s.admin.address(), "--cgroup", os.Getenv(cgroupVariable), "--drain-timeout", "0s")
	s.cmd.Env = environment
	s.start(t)
	eventually(t, func() error {
		if !s.running() {
			t.FailNow()
		}
		_, err := s.ask("/readyz")
		return err
	})
	return s
}

func (s *sluice) start(t *testing.T) {
	t.Helper()
	var log strings.Builder
	s.cmd.Stderr = &log
	must(t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait() // the outcome is in ProcessState
		close(s.exited)
	}()
	t.Cleanup(func() {
		_ = s.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended
		receive(t, "sluice to exit", s.exited)
		if t.Failed() || !s.cmd.ProcessState.Success() {
			t.Errorf("sluice ended with %v, and logged:\n%s", s.cmd.ProcessState, &log)
		}
	})
}

func (s *sluice) running() bool {
	return !errors.Is(s.cmd.Process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func (s *sluice) setCertificate(t *testing.T, c certificate) {
	t.Helper()
	render(t, s.folder, "secret.yaml", c)
}

// ask gets a page from the admin address.
func (s *sluice) ask(path string) (string, error) {
	response, err := (&http.Client{Timeout: patience}).Get("http://" + s.admin.address() + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", path, response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func (s *sluice) metric(t *testing.T, series string) int {
	t.Helper()
	page, err := s.ask("/metrics")
	must(t, err)
	return number(t, page, `(?m)^`+regexp.QuoteMeta(series)+` (\S+)$`)
}

// anonymousMemory is the process's resident anonymous memory in bytes. The
// kernel counts pages for this file, whereas the status file has estimates.
func (s *sluice) anonymousMemory(t *testing.T) int {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", s.cmd.Process.Pid))
	must(t, err)
	return number(t, string(text), `(?m)^Anonymous: +(\d+) kB$`) * kib
}

// number gives what the pattern's group captures in text.
func number(t *testing.T, text, pattern string) int {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	must(t, err)
	return int(value)
}
