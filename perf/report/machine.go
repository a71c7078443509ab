package report

import (
	"runtime"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/perf/testbed"
)

// Machine is the hardware and kernel of a run.
type Machine struct {
	Processor string `json:"processor"`
	CPUs      int    `json:"cpus"`
	MemoryMiB uint64 `json:"memoryMiB"`
	Kernel    string `json:"kernel"`
	// Congestion is TCP's algorithm, which weighs on the cost of large responses.
	Congestion string       `json:"tcpCongestionControl"`
	Pinning    testbed.CPUs `json:"pinning"`
}

// ThisMachine describes this machine, leaving out what it does not tell.
// congestion, unless empty, is used in place of its own.
func ThisMachine(pinning testbed.CPUs, congestion string) Machine {
	machine := Machine{Processor: runtime.GOARCH, CPUs: runtime.NumCPU(), Pinning: pinning, Congestion: congestion}
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := fs.CPUInfo(); len(cpus) > 0 && cpus[0].ModelName != "" {
			machine.Processor = cpus[0].ModelName
		}
		if names, _ := fs.SysctlStrings("net.ipv4.tcp_congestion_control"); len(names) > 0 && congestion == "" {
			machine.Congestion = names[0]
		}
		if memory, _ := fs.Meminfo(); memory.MemTotalBytes != nil {
			machine.MemoryMiB = *memory.MemTotalBytes >> 20
		}
	}
	var system unix.Utsname
	if unix.Uname(&system) == nil {
		machine.Kernel = unix.ByteSliceToString(system.Release[:])
	}
	return machine
}
