package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

var metricNames = map[workload.Metric]string{
	workload.CPU: "CPU per request",
	workload.P50: "median latency",
	workload.P99: "p99 latency",
}

// WriteTable prints the report for a reader.
func (r *Report) WriteTable(w io.Writer) error {
	var text strings.Builder
	r.writeHead(&text)
	for _, result := range r.Workloads {
		fmt.Fprintf(&text, "\n%s: %s\n", result.Name, result.Description)
		writeRows(&text, result.Rows)
		for _, comparison := range result.Comparisons {
			fmt.Fprintf(&text, "  %v\n", comparison)
		}
		writeNotes(&text, "  ", result.Notes)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *Report) writeHead(w io.Writer) {
	m := r.Machine
	fmt.Fprintf(w, "Machine:  %s, %d CPUs, %d MiB, Linux %s, TCP %s; gateway on CPU %d, load and backend on CPU %d\n",
		m.Processor, m.CPUs, m.MemoryMiB, m.Kernel, m.Congestion, m.Pinning.Gateway, m.Pinning.Load)
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(r.Programs)) {
		versions = append(versions, name+" "+r.Programs[name].Version)
	}
	fmt.Fprintf(w, "Programs: %s\n", strings.Join(versions, ", "))
	fmt.Fprintf(w, "Rounds:   medians of %d, each %gs after %gs of warm-up; times in µs\n", r.Rounds, r.Seconds, r.WarmUpSeconds)
	writeNotes(w, "", r.Notes)
}

func writeRows(w io.Writer, rows []Row) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  GATEWAY\tCPU/REQ\tSPREAD\tMACHINE/REQ\tREQ/S\tBUSY\tLOAD BUSY\tP50\tP99\tEBPF")
	for _, row := range rows {
		if row.Error != "" {
			fmt.Fprintf(table, "  %s\tfailed%s\n", row.Gateway, strings.Repeat("\t-", 8))
			continue
		}
		m := row.Median
		fmt.Fprintf(table, "  %s\t%.2f\t%.1f%%\t%.2f\t%.0f\t%.0f%%\t%.0f%%\t%s\t%s\t%s\n", row.Gateway,
			m.CPU, 100*row.Spread, m.MachineCPU, m.RequestsPerSecond, 100*m.GatewayBusy, 100*m.LoadBusy, latency(m.P50), latency(m.P99), row.ebpf())
	}
	table.Flush()
}

func latency(micros float64) string {
	if micros == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f", micros)
}

func writeNotes(w io.Writer, indent string, notes []string) {
	for _, note := range notes {
		fmt.Fprintf(w, "%sNote: %s\n", indent, note)
	}
}

func (r Row) ebpf() string {
	if r.Role == server.Peer {
		return "-"
	}
	steering, fastPath := "not steered", "no fast path"
	if r.Median.SteeredConnections > 0 {
		steering = "steered"
	}
	if r.Median.FastPathBytes > 0 {
		fastPath = fmt.Sprintf("fast path %.0f B/req", r.Median.FastPathBytes)
	}
	return steering + ", " + fastPath
}

// String rounds the ratio down, so that it never seems to reach a target that it missed.
func (c Comparison) String() string {
	verdict := "MISSED"
	if c.Met {
		verdict = "met"
	}
	return fmt.Sprintf("%s: %.2f× over %s in %s (target %.2f×, %s)",
		c.Gateway, math.Floor(c.Ratio*100+1e-9)/100, c.Peer, metricNames[c.Metric], c.Target, verdict)
}
