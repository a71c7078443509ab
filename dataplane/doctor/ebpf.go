package doctor

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

const grantEBPF = "run as root, or grant CAP_BPF and CAP_NET_ADMIN (in the chart: node.ebpf=true)"

func failed(name string, err error, remedy string) Check {
	if errors.Is(err, unix.EPERM) {
		remedy = grantEBPF
	}
	return Check{name, Unavailable, err.Error(), remedy}
}

// tried reports on a program that the kernel has verified.
func tried(name string, err error, passed, remedy string) Check {
	switch {
	case err == nil:
		return Check{Name: name, Status: OK, Detail: passed}
	case errors.Is(err, errNoSandbox):
		return Check{Name: name, Status: Likely, Detail: "the kernel accepts the program, which " + err.Error()}
	}
	return failed(name, err, remedy)
}

func checkSteering() Check {
	const remedy = "use Linux 6.1 or later; until then ordinary listeners serve, except in pool mode"
	err := bpf.CheckSteering()
	if err == nil {
		err = inNewNamespace(attachSteering)
	}
	return tried(Steering, err, "attached in a scratch network namespace", remedy)
}

func attachSteering() error {
	steering, err := bpf.OpenSteering()
	if err != nil {
		return err
	}
	return steering.Close()
}

const fastPathRemedy = "upgrade the kernel; until then local backends are reached by TCP, which only costs speed"

func checkFastPath(ctx context.Context, o Options) Check {
	if err := bpf.CheckFastPath(); err != nil {
		return failed(FastPath, err, fastPathRemedy)
	}
	cgroup, err := bpf.ResolveCgroup(o.Cgroup)
	if err != nil {
		return failed(FastPath, err, "see "+Cgroup)
	}
	return tried(FastPath, inNewCgroup(ctx, cgroup, o.SelfTest), "passed the self-test in a scratch cgroup", fastPathRemedy)
}

func checkCgroup(path string) Check {
	cgroup, err := bpf.ResolveCgroup(path)
	if err != nil {
		return failed(Cgroup, err, "mount cgroup v2 (mount -t cgroup2 none DIR), and name a directory of it or none with --cgroup")
	}
	if path == "" && isContainers(cgroup) {
		return Check{Cgroup, Low, cgroup + " is only this container's, and backends outside it are reached by TCP",
			"mount the host's /sys/fs/cgroup into the container (in the chart: node.fastPath=true)"}
	}
	return Check{Name: Cgroup, Status: OK, Detail: "the fast path covers the processes in " + cgroup}
}

// isContainers reports that a mount's top is our own cgroup and not the root, which alone has no type.
func isContainers(cgroup string) bool {
	_, err := os.Stat(cgroup + "/cgroup.type")
	members, _ := os.ReadFile(cgroup + "/cgroup.procs") // if it is unreadable, it is not ours
	return err == nil && slices.Contains(strings.Fields(string(members)), strconv.Itoa(os.Getpid()))
}

func checkFence(pinDir string) Check {
	if err := bpf.CheckFence(pinDir); err != nil {
		return failed(Fence, err, "only pool mode needs it: put --pin-dir on a BPF file system")
	}
	return Check{Name: Fence, Status: OK, Detail: "the kernel accepts the program, and " + pinDir + " is on a BPF file system"}
}
