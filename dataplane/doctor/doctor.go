// Package doctor finds out what this kernel and these privileges allow. It attaches
// programs only to a network namespace and a cgroup that it makes for the purpose.
package doctor

import (
	"context"
	"os"

	"sluice.dev/sluice/bpf"
)

// Options say where to look.
type Options struct {
	// Cgroup and PinDir are as an engine would be given them.
	Cgroup, PinDir string
	// Admin is the HOST:PORT or the Unix socket of a running Sluice, or empty.
	Admin string
	// Unused names the checks of what the running Sluice has no use for.
	Unused []string
	// SelfTest is the command line of a process that calls SelfTest with one more argument.
	SelfTest []string
}

// Report is the whole diagnosis. docs/cli.md describes its JSON.
type Report struct {
	Kernel       string   `json:"kernel"`
	User         int      `json:"user"`
	Capabilities []string `json:"capabilities"` // of those that Sluice can use
	Checks       []Check  `json:"checks"`
	Running      *Running `json:"running,omitempty"`
}

// Check is one thing that Sluice can use.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Status is a Check's verdict.
type Status string

// Likely is for what passed every check that could be made here, which was not all.
const (
	OK          Status = "ok"
	Likely      Status = "likely"
	Low         Status = "low"
	Unavailable Status = "unavailable"
	Unused      Status = "unused"
)

// The names of the checks.
const (
	Steering    = "steering"
	FastPath    = "fast-path"
	Fence       = "fence"
	Cgroup      = "cgroup-v2"
	LowPorts    = "low-ports"
	Descriptors = "descriptors"
	Memory      = "memory"
)

// Examine makes every check.
func Examine(ctx context.Context, o Options) Report {
	r := Report{Kernel: bpf.Release(), User: os.Geteuid(), Capabilities: capabilities()}
	r.Checks = []Check{checkSteering(), checkFastPath(ctx, o), checkCgroup(o.Cgroup), checkFence(o.PinDir), checkLowPorts(r.Capabilities)}
	r.Checks = append(r.Checks, checkLimits()...)
	if o.Admin != "" {
		r.Running = ask(ctx, o.Admin)
	}
	for _, name := range o.Unused {
		for i, c := range r.Checks {
			if c.Name == name && c.Status == Unavailable {
				r.Checks[i] = Check{Name: name, Status: Unused, Detail: "this node's settings do not need it"}
			}
		}
	}
	return r
}
