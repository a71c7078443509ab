package perf

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"--rounds":                     func(o *Options) { o.Rounds = 0 },
		"--duration":                   func(o *Options) { o.Duration = time.Millisecond },
		"whole seconds":                func(o *Options) { o.Duration, o.External = 1500*time.Millisecond, true },
		"--loads":                      func(o *Options) { o.Loads = []int{0} },
		"need --filename":              func(o *Options) { o.Own.URL = "http://a" },
		"--warm-up":                    func(o *Options) { o.WarmUp = -time.Second },
		"--hold needs":                 func(o *Options) { o.Hold = time.Second },
		`workload "http": choose from`: func(o *Options) { o.Workloads = []string{"http"} },
		`gateway "envoy": choose from`: func(o *Options) { o.Gateways = []string{"envoy"} },
	} {
		options := Options{Rounds: 1, Duration: time.Second}
		spoil(&options)
		_, err := Run(t.Context(), options)
		expectError(t, err, want)
	}
}

func TestAMissingPeerIsANoteAndAMissingSluiceAnError(t *testing.T) {
	gateway := func(name string, role server.Role, err error) server.Gateway {
		return server.Gateway{
			Name: name, Role: role,
			Serves: func(workload.Workload) bool { return true },
			Find:   func() (program.Program, error) { return program.Program{}, err },
		}
	}
	missing, workloads := errors.New("not here"), make([]workload.Workload, 1)
	p := &plan{programs: map[string]program.Program{}}
	expectError(t, p.addGroups(workloads, []server.Gateway{gateway("a", server.Local, missing), gateway("b", server.Peer, nil)}), "not here")

	err := p.addGroups(workloads, []server.Gateway{gateway("a", server.Local, nil), gateway("b", server.Peer, missing)})
	if err != nil || len(p.groups[0].gateways) != 1 || strings.Join(p.notes, "") != "b is left out: not here" {
		t.Errorf("got %v, groups %+v and notes %q", err, p.groups, p.notes)
	}
}

func TestInterleaveRotatesAndDropsAFailedGateway(t *testing.T) {
	order := ""
	trials := new(plan).lineUp([]group{{gateways: []server.Gateway{{Name: "a"}, {Name: "b"}, {Name: "c"}}}})
	interleave(t.Context(), trials, 4, func(trial *trial, _ int) {
		if order += trial.gateway.Name; order == "abcbcac" {
			trial.fail(errors.New("broke"))
		}
	})
	if order != "abc"+"bca"+"cab"+"ab" || trials[2].row.Error != "broke" {
		t.Errorf("got order %s and %+v", order, trials[2].row)
	}
}

func TestACostTakesTurnsWithItsBase(t *testing.T) {
	p := &plan{Options: Options{Workloads: []string{"basic", "h2"}, Gateways: []string{"sluice-local", "nginx"}, Baseline: "old"}}
	workloads, workloadErr := p.chooseWorkloads()
	gateways, gatewayErr := p.chooseGateways()
	if err := errors.Join(workloadErr, gatewayErr); err != nil {
		t.Fatal(err)
	}
	for _, w := range workloads {
		p.groups = append(p.groups, group{w, gateways})
	}
	var turns []string
	for _, trial := range p.lineUp(p.families()[0]) {
		turns = append(turns, trial.gateway.Name+" "+trial.workload.Name)
	}
	want := []string{"sluice-local http1", "sluice-local basic", "baseline-local http1", "baseline-local basic", "nginx http1", "nginx basic"}
	if !slices.Equal(turns, want) || len(p.families()) != 2 {
		t.Errorf("got %q, in the first of %d families", turns, len(p.families()))
	}
}

func TestNamesAreUnique(t *testing.T) {
	var names []string
	for _, set := range Choices() {
		names = append(names, set.Name)
	}
	for _, w := range workload.All() {
		if slices.Contains(names, w.Name) {
			t.Errorf("%s names two things", w.Name)
		}
		names = append(names, w.Name)
	}
}

func TestFiguresOf(t *testing.T) {
	const ms = time.Millisecond
	before := counts{10, 100, 7, server.Counters{FastPathBytes: 50, SteeredConnections: 5}}
	after := counts{13, 4100, 1000, server.Counters{FastPathBytes: 800050, SteeredConnections: 9}}
	got := figuresOf(load.Result{
		Requests: 1000, Untimed: 1000, Elapsed: 2 * time.Second, P50: ms, P99: 3 * ms, Memory: 5000, Growth: 2000,
		Usage: testbed.Usage{Gateway: 1000 * ms, Client: 500 * ms, Backend: 1000 * ms, Machine: 3000 * ms},
	}, before, after)
	want := report.Figures{
		CPU: 1000, MachineCPU: 3000, RequestsPerSecond: 500, P50: 1000, P99: 3000,
		GatewayBusy: 0.5, LoadBusy: 0.75, BackendBusy: 0.5, OthersBusy: 0.25, MemoryBytes: 5000, IdleBytes: 2,
		BackendConnections: 3, BackendRequests: 2, LogLines: 0.5, FastPathBytes: 400, SteeredConnections: 9,
	}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLatencyOfNamesEachPercentile(t *testing.T) {
	var result load.Result
	for _, percentile := range load.Percentiles {
		result.Latencies = append(result.Latencies, time.Duration(10*percentile)*time.Microsecond)
	}
	if got := latencyOf(result); got != (report.Latency{P50: 500, P75: 750, P90: 900, P95: 950, P99: 990, P995: 995, P999: 999}) {
		t.Errorf("got %+v", got)
	}
}

func TestCheckFastPath(t *testing.T) {
	for _, test := range []struct {
		role          server.Role
		unmapped      bool
		before, after int64
		ok            bool
	}{
		{server.Local, false, 10, 20, true},
		{server.Local, false, 10, 10, false},
		{server.Local, true, 10, 10, true},
		{server.Local, true, 0, 0, false},
		{server.Remote, false, 0, 0, true},
		{server.Remote, false, 10, 10, false},
		{server.Peer, false, 0, 0, true},
	} {
		err := checkFastPath(test.role, workload.Workload{Unmapped: test.unmapped}, server.Counters{FastPathBytes: test.before}, server.Counters{FastPathBytes: test.after})
		if (err == nil) != test.ok {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
