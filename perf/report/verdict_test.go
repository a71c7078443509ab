package report

import (
	"encoding/xml"
	"reflect"
	"strings"
	"testing"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

func summarize(rows ...Row) Workload {
	return Summarize(workload.Workload{Name: "plain"}, rows, twoCPUs)
}

func TestVerdictsAreAgainstTheCheapestPeer(t *testing.T) {
	baseline := row("before", server.Local, 1, 1)
	baseline.Baseline = true
	got := summarize(
		paced(row("local", server.Local, 10, 10), 100, 100), paced(row("remote", server.Remote, 20, 30), 400, 400), baseline,
		paced(row("steady", server.Peer, 40, 40), 50, 50), paced(row("cheap", server.Peer, 20, 20), 200, 200), row("none", server.Direct, 0),
	).Verdicts
	want := []Verdict{
		{"local", "cheap", Margin{2, false}, &Margin{2, false}, false},
		{"remote", "cheap", Margin{0.8, true}, &Margin{0.5, false}, true},
	}
	if !reflect.DeepEqual(got, want) || got[1].outcome() != "BEHIND in CPU and p99" {
		t.Errorf("got %+v", got)
	}
}

func TestDifferencesPairTheRounds(t *testing.T) {
	baseline := row("before", server.Local, 12, 22, 32)
	baseline.Baseline = true
	plain := summarize(row("local", server.Local, 10, 20, 30), baseline)
	priced := summarize(row("local", server.Local, 11, 25, 31), row("peer", server.Peer, 9))
	priced.PriceOver(plain)
	if got := priced.Rows[0].Cost; *got != (Difference{Median: 1, Least: 1, Most: 5, Share: 0.05}) || priced.Rows[1].Cost != nil {
		t.Errorf("got a cost of %+v, and %+v without a base", got, priced.Rows[1].Cost)
	}
	if got := plain.Rows[0].Change; got.Median != -2 || plain.Rows[1].Change != nil {
		t.Errorf("got a change of %+v", got)
	}
}

func TestCapacity(t *testing.T) {
	at := func(role server.Role, cpu, rate float64) Row {
		return Row{Role: role, Rounds: []Figures{{CPU: cpu, RequestsPerSecond: rate}}}
	}
	all := []Row{at(server.Local, 1, 900), at(server.Direct, 0, 2000), at(server.Peer, 30, 100), at(server.Peer, 10, 500)}
	if with, without := Capacity(all), Capacity(all[:2]); with != 500 || without != 900 {
		t.Errorf("got %v with peers and %v without", with, without)
	}
	if !Outclassed(all[2], all) || Outclassed(all[3], all) || Outclassed(at(server.Local, 90, 1), all) {
		t.Error("only the slow peer is outclassed")
	}
}

func TestTheLimitIsNamedWhenEachHasItsOwnCPU(t *testing.T) {
	busy := func(name string, gateway, load, backend float64) Row {
		return Row{Gateway: name, Rounds: []Figures{{GatewayBusy: gateway, LoadBusy: load + backend, BackendBusy: backend}}}
	}
	rows := []Row{busy("a", 1.2, 1, 0.5), busy("b", 1.2, 0.5, 1), busy("c", 2, 1, 1), busy("d", 1.2, 0.6, 0.6)}
	notes := Summarize(workload.Workload{}, rows, testbed.CPUs{Gateways: []int{3, 2}, Load: 1}).Notes
	want := []string{
		"the load generator was the limit, so REQ/S is not the capacity of: a",
		"the backend was the limit, so REQ/S is not the capacity of: b",
	}
	if !reflect.DeepEqual(notes, want) {
		t.Errorf("got %q", notes)
	}
}

func TestPagesKeepTextAsText(t *testing.T) {
	const hostile = `"><script>alert(1)</script>`
	r := example()
	w := &r.Workloads[0]
	r.Notes[0], w.Name, w.Description, w.Rows[0].Gateway, w.Rows[1].Error = hostile, hostile, hostile, hostile, hostile
	w.Rows[0].AddLatency(90, 72000, Latency{})
	var page, drawing strings.Builder
	if pageErr, drawingErr := r.WriteHTML(&page), r.WriteSVG(&drawing); pageErr != nil || drawingErr != nil {
		t.Fatal(pageErr, drawingErr)
	}
	for _, text := range []string{page.String(), drawing.String()} {
		if strings.Contains(text, "<script") || strings.Contains(text, "NaN") || strings.Count(text, "<polyline") != 4 {
			t.Errorf("want two plots of two lines, and no script:\n%s", text)
		}
	}
	if err := xml.Unmarshal([]byte(drawing.String()), new(struct{})); err != nil {
		t.Errorf("the drawing is not XML: %v", err)
	}
}

func TestTicksEncloseTheLatencies(t *testing.T) {
	for _, values := range [][]float64{{0}, {100, 100}, {87, 4100}, {40, 3e6}} {
		ticks := latencyTicks(values)
		if n := len(ticks); n < 2 || n > 12 || ticks[0].At > max(1, values[0]) || ticks[n-1].At < values[len(values)-1] {
			t.Errorf("%v: got %v", values, ticks)
		}
	}
}
