//go:build e2e

package e2e

import (
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/deploy/e2e/traffic"
)

const nobody = 65534

var localClient = traffic.NewClient(new(net.Dialer))

func TestDemoAsRoot(t *testing.T) {
	buildSluice(t)
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		confineCgroups(t, sandbox)
		demo := start(t, exec.Command("make", "-C", checkout, "demo"))
		followGuide(t, demo)
		for _, series := range append(fastPathSeries, steeredSeries) {
			if metric(t, series) == 0 {
				t.Errorf("%s is zero", series)
			}
		}
		interrupt(t, demo)
	})
}

func TestDemoAsOrdinaryUser(t *testing.T) {
	buildSluice(t)
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		confineCgroups(t, sandbox)
		demo := start(t, makeDemoAsNobody(t))
		followGuide(t, demo)
		for _, series := range []string{"sluice_steering_enabled", "sluice_fast_path_enabled"} {
			if metric(t, series) != 0 {
				t.Errorf("%s is on without privileges", series)
			}
		}
		interrupt(t, demo)
	})
}

// makeDemoAsNobody hands over the program ready built: with no access to root's
// caches, that user would compile every library again.
func makeDemoAsNobody(t *testing.T) *exec.Cmd {
	home, err := os.MkdirTemp("", "sluice-demo-") // t.TempDir's parent is closed to others
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	output(t, exec.Command("env", "-C", checkout, "sh", "-c", `cp --parents Makefile deploy/*/*.mk bin/sluice "$0"`, home))
	output(t, exec.Command("chmod", "-R", "a+rX", home))

	cmd := exec.Command("make", "--assume-old=bin/sluice", "demo")
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

// confineCgroups makes the sandbox's cgroup the root of the only cgroup v2
// mount, which is where the demo attaches. It holds for the processes that this
// goroutine starts. The thread stays locked, and so ends with the goroutine.
func confineCgroups(t *testing.T, sandbox *bpftest.Sandbox) {
	own, err := os.Stat(sandbox.Cgroup)
	must(t, err)
	runtime.LockOSThread()
	must(t, unix.Unshare(unix.CLONE_NEWNS|unix.CLONE_NEWCGROUP))
	must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")) // nothing below reaches the machine
	for _, mount := range cgroup2Mounts(t) {
		must(t, unix.Unmount(mount.Mountpoint, unix.MNT_DETACH))
	}
	must(t, unix.Mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, ""))

	root, err := os.Stat("/sys/fs/cgroup")
	must(t, err)
	if mounts := cgroup2Mounts(t); len(mounts) != 1 || !os.SameFile(root, own) {
		t.Fatalf("a cgroup other than the sandbox's is visible, in %d mounts", len(mounts))
	}
}

func cgroup2Mounts(t *testing.T) []*mountinfo.Info {
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2")) // this thread's
	must(t, err)
	return mounts
}

// interrupt does what Ctrl-C does. make ends only after its child has.
func interrupt(t *testing.T, demo *process) {
	demo.stop(t, syscall.SIGINT)
	if answer, err := localClient.Get(adminURL + "/healthz"); err == nil {
		t.Errorf("the demo still answers %q", answer.Body)
	}
}

func metric(t *testing.T, series string) float64 {
	t.Helper()
	value, err := localClient.Metric(adminURL, series)
	must(t, err)
	return value
}
