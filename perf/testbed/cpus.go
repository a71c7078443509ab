package testbed

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// CPUs says where the hosts run.
type CPUs struct {
	// Gateway is the first of Gateways.
	Gateway  int   `json:"gateway"`
	Gateways []int `json:"gateways"`
	Load     int   `json:"load"`
	Backend  int   `json:"backend"`
	// SameCore is set when gateway and load are on hardware threads of one core.
	SameCore bool `json:"sameCore"`
	// Shared is set when the gateway has every CPU, so that load and backend run on its own.
	Shared bool `json:"shared,omitempty"`
}

// PickCPUs chooses among the CPUs that this process may use, with cores of them for the gateway.
func PickCPUs(cores int) (CPUs, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return CPUs{}, fmt.Errorf("reading CPU affinity: %w", err)
	}
	var allowed []int
	for cpu := 0; len(allowed) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			allowed = append(allowed, cpu)
		}
	}
	return pickCPUs(allowed, cores, coreOf)
}

func pickCPUs(allowed []int, cores int, coreOf func(int) string) (CPUs, error) {
	if len(allowed) < 2 {
		return CPUs{}, errors.New("two CPUs are needed, one for the gateway and one for the load; only one is allowed")
	}
	if cores > len(allowed) {
		return CPUs{}, fmt.Errorf("--cores is %d, but only %d CPUs are allowed", cores, len(allowed))
	}
	order := byPreference(allowed, coreOf)
	cpus := CPUs{Gateway: order[0], Gateways: order[:cores]}
	if cores == len(order) {
		cpus.Load, cpus.Backend, cpus.Shared = order[cores-1], order[0], true
		return cpus, nil
	}
	besideGateway := func(cpu int) bool {
		return slices.ContainsFunc(cpus.Gateways, func(own int) bool { return coreOf(own) == coreOf(cpu) })
	}
	cpus.Load, cpus.Backend, cpus.SameCore = order[cores], order[cores], besideGateway(order[cores])
	if i := slices.IndexFunc(order[cores+1:], func(cpu int) bool { return !besideGateway(cpu) }); i >= 0 {
		cpus.Backend = order[cores+1+i]
	}
	return cpus, nil
}

// byPreference puts one thread of each core first. It starts from the last CPU, as
// interrupts favour the first, and neighbours most likely share a cache.
func byPreference(allowed []int, coreOf func(int) string) []int {
	var first, siblings []int
	taken := map[string]bool{}
	for _, cpu := range slices.Backward(allowed) {
		if core := coreOf(cpu); taken[core] {
			siblings = append(siblings, cpu)
		} else {
			first, taken[core] = append(first, cpu), true
		}
	}
	return append(first, siblings...)
}

// coreOf identifies a CPU's core by the list of its hardware threads.
func coreOf(cpu int) string {
	siblings, err := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
	if err != nil {
		return fmt.Sprint(cpu)
	}
	return string(siblings)
}
