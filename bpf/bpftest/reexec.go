package bpftest

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// cgroupVariable tells the second process that it is in a sandbox, and which.
const cgroupVariable = "SLUICE_TEST_SANDBOX"

func reexecute(t *testing.T) {
	t.Helper()
	if err := checkCapabilities(); err != nil {
		Unavailable(t, err)
	}
	var output bytes.Buffer
	cmd := sandboxCommand(t, newCgroup(t))
	cmd.Stdout, cmd.Stderr = &output, &output

	// Pdeathsig follows the starting thread, which must outlive the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		Unavailable(t, fmt.Errorf("start a process in a new namespace and cgroup: %w", err))
	}
	err := cmd.Wait()
	relay(t, output.String(), err)
}

func sandboxCommand(t *testing.T, cgroup *os.File) *exec.Cmd {
	self, err := os.Executable()
	must(t, "find the test binary", err)
	cmd := exec.Command(self, testArguments(t)...)
	cmd.Env = append(os.Environ(), cgroupVariable+"="+cgroup.Name())
	cmd.WaitDelay = 10 * time.Second // a process left behind may hold the output open
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWNET,
		UseCgroupFD: true,
		CgroupFD:    int(cgroup.Fd()),
		Pdeathsig:   syscall.SIGKILL,
	}
	return cmd
}

// testArguments selects this test alone, and passes on the flags that shape a run.
func testArguments(t *testing.T) []string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	arguments := []string{"-test.v", "-test.run=" + pattern}
	if deadline, ok := t.Deadline(); ok {
		// The child times out first, so that its stacks are the ones shown.
		arguments = append(arguments, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") || f.Name == "test.short" || f.Name == "test.gocoverdir" {
			arguments = append(arguments, "-"+f.Name+"="+f.Value.String())
		}
	})
	return arguments
}

// relay gives the test the child's result. A clean exit alone is no pass: the
// child may have skipped the test, or never reached it.
func relay(t *testing.T, output string, err error) {
	t.Helper()
	reports := func(result string) bool { return strings.Contains(output, "--- "+result+": "+t.Name()+" (") }
	// The margin keeps tools from reading the child's lines as this process's.
	quoted := "\n| " + strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n| ")
	switch {
	case err != nil:
		t.Fatalf("in the sandbox: %v%s", err, quoted)
	case reports("SKIP"):
		t.Skip(quoted)
	case reports("PASS"):
		t.Log(quoted)
	default:
		t.Fatalf("the test did not run in the sandbox%s", quoted)
	}
}
