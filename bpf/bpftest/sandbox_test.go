package bpftest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSandboxIsSeparate(t *testing.T) {
	t.Run("a name with (symbols)+", func(t *testing.T) {
		Isolate(t, func(sandbox *Sandbox) {
			devices, err := net.Interfaces()
			must(t, "list devices", err)
			devices = slices.DeleteFunc(devices, func(device net.Interface) bool { return device.Flags&net.FlagUp == 0 })
			if len(devices) != 1 || devices[0].Name != "lo" {
				t.Errorf("devices that are up: %v", devices)
			}
			members, err := os.ReadFile(filepath.Join(sandbox.Cgroup, "cgroup.procs"))
			must(t, "list the cgroup", err)
			if strings.TrimSpace(string(members)) != strconv.Itoa(os.Getpid()) {
				t.Errorf("processes in the cgroup: %s", members)
			}
		})
	})
}

// TestOutcomeIsRelayed runs itself again, as a test that ends in each way.
func TestOutcomeIsRelayed(t *testing.T) {
	if outcome := os.Getenv("OUTCOME"); outcome != "" {
		endWith(t, outcome)
		return
	}
	Isolate(t, func(*Sandbox) {
		for _, want := range []struct{ outcome, required, result, output string }{
			{"pass", "", "PASS", "left running"},
			{"fail", "", "FAIL", "on purpose"},
			{"skip", "", "SKIP", "on purpose"},
			{"vanish", "", "FAIL", "did not run"},
			{"unprivileged", "", "SKIP", "CAP_BPF"},
			{"unprivileged", "required", "FAIL", "CAP_BPF"},
		} {
			cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), cgroupVariable+"=", "OUTCOME="+want.outcome, "SLUICE_TEST_BPF="+want.required)
			output, _ := cmd.CombinedOutput()
			if !strings.Contains(string(output), "\n--- "+want.result) || !strings.Contains(string(output), want.output) {
				t.Errorf("want %+v, got:\n%s", want, output)
			}
			if cgroup := regexp.MustCompile(`/\S+/sluice-test-\d+`).Find(output); cgroup != nil {
				if _, err := os.Stat(string(cgroup)); err == nil {
					t.Errorf("%s was left behind", cgroup)
				}
			}
		}
	})
}

func endWith(t *testing.T, outcome string) {
	if outcome == "unprivileged" {
		WithCapabilities(t, nil, func() { Isolate(t, nil) })
	}
	Isolate(t, func(sandbox *Sandbox) {
		t.Log(sandbox.Cgroup)
		switch outcome {
		case "pass":
			must(t, "start a process", exec.Command("sleep", "600").Start())
			t.Log("a process is left running")
		case "fail":
			t.Error("on purpose")
		case "skip":
			t.Skip("on purpose")
		case "vanish":
			os.Exit(0)
		}
	})
}
