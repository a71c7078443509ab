//go:build e2e

package perf

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// These tests need root and every peer. They assert nothing about speed.

func TestMain(m *testing.M) {
	load.Main()
	m.Run()
}

// everyWorkload has the test try them all, which takes several minutes.
var everyWorkload = flag.Bool("every-workload", false, "run every workload, and not one of each kind")

func TestWithSluice(t *testing.T) {
	sluice := filepath.Join(t.TempDir(), "sluice")
	if output, err := exec.Command("go", "build", "-o", sluice, "sluice.dev/sluice/cmd/sluice").CombinedOutput(); err != nil {
		t.Fatalf("building sluice: %v\n%s", err, output)
	}
	for name, choose := range runs() {
		t.Run(name, func(t *testing.T) {
			options := briefly(t, "")
			options.Sluice = sluice
			choose(&options)
			expectEveryRow(t, options)
		})
	}
	t.Run("a local row without the fast path", func(t *testing.T) {
		expectFailedRow(t, "http1", fmt.Sprintf(`exec '%s' "$@" --fast-path=off`, sluice), "the fast path did not run")
	})
	t.Run("a guard that is not in force", func(t *testing.T) {
		expectFailedRow(t, "allow", fmt.Sprintf(`sed -i 's|allow: \[|allow: [0.0.0.0/0, |' "$3"; exec '%s' "$@"`, sluice), "the guard is not in force")
	})
}

func runs() map[string]func(*Options) {
	sluiceAnd := func(peers ...string) []string { return append(peers, "sluice-local") }
	if *everyWorkload {
		return map[string]func(*Options){"all": func(o *Options) { o.Workloads, o.Loads = []string{"all"}, []int{50} }}
	}
	return map[string]func(*Options){
		"every gateway": func(o *Options) { o.Workloads, o.Loads = []string{"h2", "rules", "udp"}, []int{50} },
		"each protocol": func(o *Options) {
			o.Workloads = []string{"large", "upload", "handshake", "grpc", "websocket", "tcp", "idle-tls"}
			o.Gateways, o.CPUOnly = sluiceAnd("haproxy"), true
		},
		"costs": func(o *Options) {
			o.Workloads, o.Gateways, o.CPUOnly = []string{"policies", "filters", "weights", "mirror"}, sluiceAnd("nginx"), true
		},
		"a baseline on two cores": func(o *Options) {
			o.Workloads, o.Gateways, o.Baseline, o.Cores, o.CPUOnly = []string{"http1"}, sluiceAnd("nginx"), o.Sluice, 2, true
		},
		"wrk and h2load": func(o *Options) {
			o.Workloads, o.Gateways, o.External, o.Duration, o.CPUOnly = []string{"http1", "h2"}, []string{"haproxy"}, true, time.Second, true
		},
		"own manifests": func(o *Options) {
			o.Workloads, o.Loads = nil, []int{50}
			o.Own = workload.Custom{Paths: []string{"testdata/own.yaml"}, URL: "http://own.example.com:8080/cart", Headers: []string{"X-Canary: true"}}
		},
	}
}

func expectEveryRow(t *testing.T, options Options) {
	result, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(result.Err(), result.WriteJSON(io.Discard), result.WriteHTML(io.Discard)); err != nil {
		t.Fatal(err)
	}
	if notes := strings.Join(result.Notes, "\n"); strings.Contains(notes, "left out") {
		t.Errorf("a peer is missing: %s", notes)
	}
	for _, w := range result.Workloads {
		for _, row := range w.Rows {
			expectFigures(t, options, w, row)
		}
	}
}

func expectFigures(t *testing.T, options Options, w report.Workload, row report.Row) {
	m, sluice := row.Median, row.Role.Sluice()
	for what, missing := range map[string]bool{
		"a rate":               m.RequestsPerSecond <= 0,
		"CPU time":             !w.Idle && (m.LoadBusy <= 0 || row.Role != server.Direct && m.CPU <= 0),
		"memory":               row.Role != server.Direct && m.MemoryBytes <= 0 || w.Idle && m.IdleBytes <= 0,
		"steering":             sluice && w.Name != "udp" && m.SteeredConnections == 0,
		"latency at half load": sluice && !w.Idle && !options.CPUOnly && !slices.Contains(row.Percents(), report.Half),
		"a cost":               w.Over != "" && row.Cost == nil,
		"a change":             sluice && options.Baseline != "" && !row.Baseline && row.Change == nil,
	} {
		if missing {
			t.Errorf("%s on %s lacks %s: %+v", row.Gateway, w.Name, what, row)
		}
	}
}

func TestAGatewayThatDoesNotStart(t *testing.T) {
	expectFailedRow(t, "http1", "echo out of luck >&2; exit 3", "(exit status 3): out of luck")
}

// expectFailedRow runs a shell script in Sluice's place.
func expectFailedRow(t *testing.T, workload, script, want string) {
	options := briefly(t, workload, "sluice-local")
	options.Sluice, options.CPUOnly = filepath.Join(t.TempDir(), "sluice"), true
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
	options.WarmUp, options.Hold = 200*time.Millisecond, time.Minute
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
	return Options{Workloads: []string{workload}, Gateways: gateways, Rounds: 1, Duration: 300 * time.Millisecond, Progress: t.Output()}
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
