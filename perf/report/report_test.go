package report

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

var twoCPUs = testbed.CPUs{Gateway: 1, Gateways: []int{1}}

func row(name string, role server.Role, cpus ...float64) Row {
	r := Row{Gateway: name, Role: role}
	for _, cpu := range cpus {
		r.Rounds = append(r.Rounds, Figures{CPU: cpu, P99: 1000 / cpu})
	}
	return r
}

// paced adds rounds at half load, with these p99s.
func paced(r Row, p99s ...float64) Row {
	for _, p99 := range p99s {
		r.AddLatency(Half, 40000, Latency{P50: 100, P75: 120, P90: 150, P95: 200, P99: p99, P995: 600, P999: 900, Lateness: 20})
	}
	return r
}

func TestMedianAndSpread(t *testing.T) {
	for _, test := range []struct {
		values         []float64
		median, spread float64
	}{
		{[]float64{4}, 4, 0},
		{[]float64{50, 9, 10, 11, 10}, 10, 4.1},
		{[]float64{4, 1, 3, 2}, 2.5, 1.2},
	} {
		if m, s := median(test.values), spread(test.values); m != test.median || s != test.spread {
			t.Errorf("%v: median %v and spread %v, want %v and %v", test.values, m, s, test.median, test.spread)
		}
	}
}

func TestEveryFigureGetsItsMedian(t *testing.T) {
	rounds := make([]Figures, 3)
	for i, scale := range []int{3, 1, 2} {
		figures := reflect.ValueOf(&rounds[i]).Elem()
		for field := range figures.NumField() {
			figures.Field(field).SetFloat(float64(scale * (field + 1)))
		}
	}
	if got := medians(rounds); got != rounds[2] {
		t.Errorf("got %+v, want %+v", got, rounds[2])
	}
}

func TestComparisons(t *testing.T) {
	local, remote := row("local", server.Local, 8, 10, 90), row("remote", server.Remote, 16)
	fast, slow := row("fast", server.Peer, 20), row("slow", server.Peer, 1, 40, 40)
	failed := Row{Gateway: "failed", Role: server.Peer, Error: "no"}
	best := workload.Target{Metric: workload.CPU, Local: 2, Remote: 1.5}
	named := workload.Target{Metric: workload.CPU, Peer: "slow", Local: 2}
	for name, test := range map[string]struct {
		rows   []Row
		target workload.Target
		want   []Comparison
	}{
		"the best peer by median": {[]Row{local, remote, slow, fast}, best, []Comparison{
			{"local", "fast", workload.CPU, 2, 2, true},
			{"remote", "fast", workload.CPU, 1.25, 1.5, false},
		}},
		"the best peer in the target's metric": {
			[]Row{local, fast, slow}, workload.Target{Metric: workload.P99, Local: 1},
			[]Comparison{{"local", "slow", workload.P99, 0.25, 1, false}},
		},
		"a named peer":           {[]Row{local, fast, slow, failed}, named, []Comparison{{"local", "slow", workload.CPU, 4, 2, true}}},
		"a named peer is absent": {[]Row{local, fast}, named, nil},
		"a peer failed":          {[]Row{local, fast, failed}, best, nil},
		"Sluice failed":          {[]Row{{Role: server.Local, Error: "no"}, fast}, best, nil},
	} {
		got := Summarize(workload.Workload{Targets: []workload.Target{test.target}}, test.rows, twoCPUs).Comparisons
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func example() *Report {
	round := Figures{CPU: 10, MachineCPU: 25, RequestsPerSecond: 80000, P50: 700, P99: 1500, GatewayBusy: 0.8, LoadBusy: 1, MemoryBytes: 3 << 20}
	local, peer := round, round
	local.FastPathBytes, local.SteeredConnections = 420, 130
	peer.CPU, peer.OthersBusy, peer.GatewayBusy = 13.999, 0.5, 1
	w := workload.Workload{Name: "small", Description: "small bodies", Targets: []workload.Target{{Metric: workload.CPU, Local: 1.4}}}
	return &Report{
		Machine:  Machine{Processor: "Chip", CPUs: 2, MemoryMiB: 1024, Kernel: "6.12", Congestion: "cubic", Pinning: twoCPUs},
		Programs: map[string]program.Program{"wrk": {Version: "4.1"}, "haproxy": {Version: "2.6"}},
		Rounds:   1, Seconds: 3, WarmUpSeconds: 1, Notes: []string{"nginx is left out"},
		Workloads: []Workload{Summarize(w, []Row{
			paced(Row{Gateway: "sluice-local", Role: server.Local, Rounds: []Figures{local}}, 400),
			{Gateway: "sluice-remote", Role: server.Remote, Error: "it broke"},
			paced(Row{Gateway: "haproxy", Role: server.Peer, Rounds: []Figures{peer}}, 300),
		}, twoCPUs)},
	}
}

func TestTable(t *testing.T) {
	const want = `Machine:  Chip, 2 CPUs, 1024 MiB, Linux 6.12, TCP cubic
CPUs:     gateway on 1, load on 0, backend on 0
Programs: haproxy 2.6, wrk 4.1
Rounds:   medians of up to 1, each 3s, after 1s of warm-up; times in µs
Note: nginx is left out

small: small bodies
  At saturation:
  GATEWAY        CPU/REQ  SPREAD  MACHINE/REQ  REQ/S  BUSY  LOAD BUSY  P50  P99   MEMORY   EBPF
  sluice-local   10.00    -       25.00        80000  80%   100%       700  1500  3.0 MiB  steered, fast path 420 B/req
  sluice-remote  failed   -       -            -      -     -          -    -     -        -
  haproxy        14.00    -       25.00        80000  100%  100%       700  1500  3.0 MiB  -
  At fixed rates:
  GATEWAY       LOAD  REQ/S  P50  P90  P99  P99.9  P99 SPREAD  LATENESS  UNANSWERED
  sluice-local  50%   40000  100  150  400  900    -           20        0
  haproxy       50%   40000  100  150  300  900    -           20        0
  sluice-local: 1.39× over haproxy in CPU per request (target 1.40×, MISSED)
  Note: the CPU of load and backend was the limit, so REQ/S is not the capacity of: sluice-local
  Note: the machine was not quiet; other work used over a tenth of a CPU beside: haproxy

Against the best peer: its figure over Sluice's, with ~ where their rounds overlap
  WORKLOAD  GATEWAY        VERDICT        BEST PEER  CPU/REQ  P99 AT HALF  TARGETS
  small     sluice-local   BEHIND in p99  haproxy    ~1.39×   ~0.75×       MISSED
  small     sluice-remote  FAILED         -          -        -            -
`
	var got strings.Builder
	if err := example().WriteTable(&got); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, got.String())
	}
}

func TestJSONLosesNothing(t *testing.T) {
	var text strings.Builder
	if err := example().WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(strings.NewReader(text.String())); err != nil || !reflect.DeepEqual(got, example()) {
		t.Errorf("got %v from %s", err, text.String())
	}
}

func TestErrNamesTheFailedRow(t *testing.T) {
	if err := example().Err(); err == nil || err.Error() != "sluice-remote failed on small: it broke" {
		t.Errorf("got %v", err)
	}
}
