//go:build e2e

package perf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// These tests need root and every peer. They assert nothing about speed.

func TestMain(m *testing.M) {
	load.Main()
	m.Run()
}

func TestWithSluice(t *testing.T) {
	sluice := filepath.Join(t.TempDir(), "sluice")
	if output, err := exec.Command("go", "build", "-o", sluice, "sluice.dev/sluice/cmd/sluice").CombinedOutput(); err != nil {
		t.Fatalf("building sluice: %v\n%s", err, output)
	}
	for _, w := range workload.All() {
		t.Run(w.Name, func(t *testing.T) { expectEveryGatewayToServe(t, w, sluice) })
	}
	t.Run("a local row without the fast path", func(t *testing.T) {
		expectFailedRow(t, fmt.Sprintf(`exec '%s' "$@" --fast-path=off`, sluice), "the fast path did not run")
	})
}

func expectEveryGatewayToServe(t *testing.T, w workload.Workload, sluice string) {
	options := briefly(t, w.Name)
	options.Sluice = sluice
	result, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if err := result.Err(); err != nil {
		t.Fatal(err)
	}
	outcome := result.Workloads[0]
	if len(outcome.Rows) != 4 || len(outcome.Comparisons) != 2*len(w.Targets) {
		t.Errorf("want Sluice twice, two peers and every comparison; got %+v with notes %q", outcome, result.Notes)
	}
	for _, row := range outcome.Rows {
		if m := row.Median; m.CPU <= 0 || m.LoadBusy <= 0 || m.RequestsPerSecond <= 0 || row.Role != server.Peer && m.SteeredConnections == 0 {
			t.Errorf("%s has a figure missing: %+v", row.Gateway, m)
		}
		if load.For(w).Name != "h2load" && row.Median.P50 <= 0 {
			t.Errorf("%s has no latency", row.Gateway)
		}
	}
}

func TestAGatewayThatDoesNotStart(t *testing.T) {
	expectFailedRow(t, "echo out of luck >&2; exit 3", "(exit status 3): out of luck")
}

// expectFailedRow runs a shell script in Sluice's place.
func expectFailedRow(t *testing.T, script, want string) {
	options := briefly(t, "http1", "sluice-local")
	options.Sluice = filepath.Join(t.TempDir(), "sluice")
	if err := os.WriteFile(options.Sluice, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	expectError(t, result.Err(), want)
}

type writerFunc func(string)

func (f writerFunc) Write(p []byte) (int, error) { f(string(p)); return len(p), nil }

func TestInterruptWhileHolding(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := briefly(t, "http1", "nginx")
	options.WarmUp, options.Hold = time.Second, time.Minute
	options.Progress = writerFunc(func(text string) {
		if _, pids, ok := strings.Cut(text, "\npid "); ok {
			expectConfined(t, strings.Split(strings.TrimSpace(pids), ","))
			time.AfterFunc(200*time.Millisecond, interrupt)
		}
	})
	if _, err := Run(ctx, options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the interrupt", err)
	}
}

// expectConfined checks that nginx's master and worker have one CPU, and not our network.
func expectConfined(t *testing.T, pids []string) {
	if len(pids) != 2 {
		t.Errorf("got processes %q", pids)
	}
	home, _ := os.Readlink("/proc/thread-self/ns/net")
	for _, pid := range pids {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, rest, _ := strings.Cut(string(status), "Cpus_allowed_list:\t")
		cpus, _, _ := strings.Cut(rest, "\n")
		namespace, err := os.Readlink("/proc/" + pid + "/ns/net")
		if err != nil || namespace == home || cpus == "" || strings.ContainsAny(cpus, ",-") {
			t.Errorf("process %s is in %s on CPUs %q (%v)", pid, namespace, cpus, err)
		}
	}
}

// briefly returns options for the shortest run, and checks afterwards that it left nothing.
func briefly(t *testing.T, workload string, gateways ...string) Options {
	t.Cleanup(func() { expectNothingLeft(t) })
	return Options{Workloads: []string{workload}, Gateways: gateways, Rounds: 1, Duration: time.Second, Progress: t.Output()}
}

// expectNothingLeft looks for files, cgroups (which go only after their
// processes) and anything of ours that keeps a namespace alive.
func expectNothingLeft(t *testing.T) {
	cgroupRoot, err := bpf.CgroupRoot()
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{os.TempDir(), cgroupRoot} {
		if left, _ := filepath.Glob(fmt.Sprintf("%s/sluice-perf-%d-*", dir, os.Getpid())); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
	home, _ := os.Readlink("/proc/thread-self/ns/net")
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	threads, _ := filepath.Glob("/proc/self/task/*/ns/net")
	for _, link := range append(descriptors, threads...) {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, "net:") && target != home {
			t.Errorf("%s still holds %s", link, target)
		}
	}
}
