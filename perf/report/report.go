// Package report turns the figures of each round into medians and ratios, and
// prints them.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// Report is the outcome of one run.
type Report struct {
	Machine       Machine                    `json:"machine"`
	Programs      map[string]program.Program `json:"programs"`
	Rounds        int                        `json:"rounds"`
	Seconds       float64                    `json:"seconds"`
	WarmUpSeconds float64                    `json:"warmUpSeconds"`
	Workloads     []Workload                 `json:"workloads"`
	Notes         []string                   `json:"notes,omitempty"`
}

// Workload is the outcome of one workload.
type Workload struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Rows        []Row        `json:"rows"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
	Notes       []string     `json:"notes,omitempty"`
}

// Row is one gateway under one workload.
type Row struct {
	Gateway string      `json:"gateway"`
	Role    server.Role `json:"role"`
	// Error is why the gateway failed. It then has no median.
	Error  string  `json:"error,omitempty"`
	Median Figures `json:"median,omitzero"`
	// Spread is the range of CPU over the rounds, as a share of the median.
	Spread float64   `json:"spread"`
	Rounds []Figures `json:"rounds"`
}

// Figures are the measurements of one round.
type Figures struct {
	// CPU is the gateway's time per request, and MachineCPU that of all CPUs.
	CPU               float64 `json:"cpuMicros"`
	MachineCPU        float64 `json:"machineCpuMicros"`
	RequestsPerSecond float64 `json:"requestsPerSecond"`
	P50               float64 `json:"p50Micros,omitzero"`
	P99               float64 `json:"p99Micros,omitzero"`
	// The three shares are in CPUs: the gateway's, that of load and backend
	// together, and that of everything else on the machine.
	GatewayBusy float64 `json:"gatewayBusy"`
	LoadBusy    float64 `json:"loadBusy"`
	OthersBusy  float64 `json:"othersBusy"`
	// BackendConnections were opened during the round. It shows whether
	// upstream keep-alive works.
	BackendConnections float64 `json:"backendConnections"`
	// FastPathBytes is per request, both directions together.
	FastPathBytes float64 `json:"fastPathBytesPerRequest"`
	// SteeredConnections counts from Sluice's start.
	SteeredConnections float64 `json:"steeredConnections"`
}

// Comparison is a peer's figure divided by Sluice's: above 1, Sluice is ahead.
type Comparison struct {
	Gateway string          `json:"gateway"`
	Peer    string          `json:"peer"`
	Metric  workload.Metric `json:"metric"`
	Ratio   float64         `json:"ratio"`
	Target  float64         `json:"target"`
	Met     bool            `json:"met"`
}

// Err names the rows that failed. A missed target is a result, not a failure.
func (r *Report) Err() error {
	var errs []error
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			if row.Error != "" {
				errs = append(errs, fmt.Errorf("%s failed on %s: %s", row.Gateway, w.Name, row.Error))
			}
		}
	}
	return errors.Join(errs...)
}

// WriteJSON prints the report with every round's figures.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
