package perf

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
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
		"--duration":                   func(o *Options) { o.Duration = 1500 * time.Millisecond },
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
	g := group{gateways: []server.Gateway{{Name: "a"}, {Name: "b"}, {Name: "c"}}}
	rows, err := interleave(t.Context(), g, 4, func(_ context.Context, _ workload.Workload, gateway server.Gateway) (report.Figures, error) {
		if order += gateway.Name; order == "abcbcac" {
			return report.Figures{}, errors.New("broke")
		}
		return report.Figures{}, nil
	})
	if err != nil || order != "abc"+"bca"+"cab"+"ab" {
		t.Fatalf("got order %s, %v", order, err)
	}
	if len(rows[0].Rounds) != 4 || len(rows[1].Rounds) != 4 || rows[2].Error != "broke" {
		t.Errorf("got %+v", rows)
	}
}

func TestFiguresOf(t *testing.T) {
	const ms = time.Millisecond
	before := reading{100 * ms, 200 * ms, 300 * ms, 5000 * ms, 10, server.Counters{FastPathBytes: 50, SteeredConnections: 5}}
	after := reading{1100 * ms, 700 * ms, 1300 * ms, 8000 * ms, 13, server.Counters{FastPathBytes: 400050, SteeredConnections: 9}}
	got := figuresOf(load.Result{Requests: 1000, Elapsed: 2 * time.Second, P50: ms, P99: 3 * ms}, before, after)
	want := report.Figures{
		CPU: 1000, MachineCPU: 3000, RequestsPerSecond: 500, P50: 1000, P99: 3000,
		GatewayBusy: 0.5, LoadBusy: 0.75, OthersBusy: 0.25,
		BackendConnections: 3, FastPathBytes: 400, SteeredConnections: 9,
	}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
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
