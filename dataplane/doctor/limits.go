package doctor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/memory"
)

const bindService = "CAP_NET_BIND_SERVICE"

func capabilities() []string {
	var held [2]unix.CapUserData
	_ = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]) // cannot fail for ourselves
	names := []string{}
	for bit, name := range map[int]string{
		unix.CAP_BPF: "CAP_BPF", unix.CAP_NET_ADMIN: "CAP_NET_ADMIN", unix.CAP_NET_BIND_SERVICE: bindService, unix.CAP_NET_RAW: "CAP_NET_RAW",
	} {
		if held[bit/32].Effective&(1<<(bit%32)) != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func checkLowPorts(capabilities []string) Check {
	if slices.Contains(capabilities, bindService) {
		return Check{Name: LowPorts, Status: OK, Detail: "any port may be bound"}
	}
	const remedy = "grant " + bindService + ", lower the sysctl net.ipv4.ip_unprivileged_port_start, or listen on higher ports"
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_unprivileged_port_start")
	if err != nil {
		return Check{LowPorts, Unavailable, err.Error(), remedy}
	}
	first, _ := strconv.Atoi(strings.TrimSpace(string(text))) // the kernel writes a number
	if first > 80 {
		return Check{LowPorts, Unavailable, fmt.Sprintf("ports below %d cannot be bound", first), remedy}
	}
	return Check{Name: LowPorts, Status: OK, Detail: fmt.Sprintf("ports from %d up may be bound", first)}
}

// fewConnections is where one busy site starts to feel the limit.
const fewConnections = 10_000

func checkLimits() []Check {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // cannot fail with these arguments
	options, _ := dataplane.Defaults()             // what it would refuse is Low here
	descriptors := Check{Name: Descriptors, Status: OK, Detail: fmt.Sprintf("%d, for %d client connections", limit.Cur, options.Limits.Connections)}
	if options.Limits.Connections < fewConnections {
		descriptors.Status, descriptors.Remedy = Low, "raise the hard limit: ulimit -n, LimitNOFILE under systemd, or the container runtime's"
	}
	room := Check{Name: Memory, Status: OK, Detail: fmt.Sprintf("%d MiB; event loops: %d", options.Limits.Memory>>20, options.Workers)}
	if options.Limits.Memory < 2*memory.PerLoop {
		room.Status, room.Remedy = Low, fmt.Sprintf("raise the cgroup's limit (in the chart: node.resources); each loop wants %d MiB", memory.PerLoop>>20)
	}
	return []Check{descriptors, room}
}
