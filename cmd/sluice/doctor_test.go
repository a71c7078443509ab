package main

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane/doctor"
)

func diagnose(t *testing.T, user *syscall.Credential, args ...string) map[string]doctor.Check {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", append([]string{"doctor", "--admin=off", "-o", "json"}, args...)...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), asSluice+"=1"), &syscall.SysProcAttr{Credential: user}
	text, err := cmd.Output()
	check(t, err)
	var report doctor.Report
	check(t, json.Unmarshal(text, &report))
	checks := map[string]doctor.Check{}
	for _, c := range report.Checks {
		checks[c.Name] = c
	}
	return checks
}

func expectCheck(t *testing.T, c doctor.Check, status doctor.Status, text string) {
	t.Helper()
	if expectText(t, c.Detail+" "+c.Remedy, text); c.Status != status {
		t.Errorf("got %+v, want %s", c, status)
	}
}

func TestDoctorWithPrivileges(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		sandbox.FastPath(t) // as a running Sluice would have
		checks := diagnose(t, nil, "--cgroup", sandbox.Cgroup, "--pin-dir", t.TempDir())
		expectCheck(t, checks[doctor.Steering], doctor.OK, "scratch network namespace")
		expectCheck(t, checks[doctor.FastPath], doctor.OK, "passed the self-test")
		expectCheck(t, checks[doctor.Fence], doctor.Unavailable, "mount -t bpf")
		if left, _ := filepath.Glob(sandbox.Cgroup + "/sluice-doctor-*"); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
		expectCheck(t, diagnose(t, nil, "--cgroup", t.TempDir())[doctor.FastPath], doctor.Unavailable, "not in a cgroup v2 mount")

		status, _, stderr := invoke(t, selfTestName, sandbox.Cgroup)
		if expectText(t, stderr, "is not a scratch cgroup"); status != 1 {
			t.Errorf("the self-test took a cgroup that doctor did not make")
		}
	})
}

func TestDoctorWithoutPrivileges(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		checks := diagnose(t, &syscall.Credential{Uid: 65534, Gid: 65534}, "--cgroup", sandbox.Cgroup)
		expectCheck(t, checks[doctor.Steering], doctor.Unavailable, "grant CAP_BPF and CAP_NET_ADMIN")
		expectCheck(t, checks[doctor.LowPorts], doctor.Unavailable, "ports below 1024")
		expectText(t, checks[doctor.Descriptors].Detail+checks[doctor.Memory].Detail, "client connections", "MiB")
	})
}

func TestDoctorAsksARunningSluice(t *testing.T) {
	folder := t.TempDir()
	socket := filepath.Join(folder, "s")
	args := []string{"doctor", "--cgroup", folder, "--admin", socket}
	expectText(t, succeed(t, args...), "No running Sluice answered at "+socket)
	p := start(t, "serve", "-f", write(t, folder, "all.yaml", gateway(freeAddress(t))), "--probe-socket", socket)
	p.await("serving health checks")
	expectText(t, succeed(t, args...), "The Sluice running at "+socket, "fast-path    off          turned off by its settings")
}

// A signal that killed it during the self-test would leave the scratch cgroup behind.
func TestDoctorEndsInOrderOnAHangup(t *testing.T) {
	asked := make(chan struct{})
	admin := startBackend(t, func(_ http.ResponseWriter, r *http.Request) { close(asked); <-r.Context().Done() })
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "doctor", "--cgroup", t.TempDir(), "--admin", admin)
	cmd.Env = append(os.Environ(), asSluice+"=1")
	check(t, cmd.Start())
	select {
	case <-asked:
	case <-time.After(time.Minute):
		t.Error("it never asked")
	}
	check(t, cmd.Process.Signal(syscall.SIGHUP))
	if err := cmd.Wait(); !cmd.ProcessState.Exited() {
		t.Errorf("ended with %v", err)
	}
}

func TestDoctorFollowsANode(t *testing.T) {
	var options doctor.Options
	flags := doctorCommand().Flags()
	check(t, flags.Set("cgroup", "/mine"))
	followNode(&options, flags, []string{"node", "--address-mode=node", "--from-a-later-release=1", "--admin=:1", "--probe-socket=/s", "--cgroup=/c"})
	admin, cgroup := flags.Lookup("admin").Value.String(), flags.Lookup("cgroup").Value.String()
	if admin != "/s" || cgroup != "/mine" || !slices.Equal(options.Unused, []string{doctor.Fence}) {
		t.Errorf("got %s, %s and %v", admin, cgroup, options.Unused)
	}
}
