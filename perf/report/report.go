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
	Verdicts    []Verdict    `json:"verdicts,omitempty"`
	// Over names the workload that the rows' costs are over.
	Over string `json:"over,omitempty"`
	// Idle says that the figure is the memory of idle connections.
	Idle  bool     `json:"idle,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Row is one gateway under one workload.
type Row struct {
	Gateway string      `json:"gateway"`
	Role    server.Role `json:"role"`
	// Baseline marks a row of the sluice binary that the other is compared with.
	Baseline bool `json:"baseline,omitempty"`
	// Error is why the gateway failed. It then has no median.
	Error  string  `json:"error,omitempty"`
	Median Figures `json:"median,omitzero"`
	// Spread is the range of CPU over the rounds, as a share of the median.
	Spread float64   `json:"spread"`
	Rounds []Figures `json:"rounds"`
	// Loads are in rising order.
	Loads []Load `json:"loads,omitempty"`
	// Cost is over the same gateway under Workload.Over, and Change over the baseline.
	Cost   *Difference `json:"cost,omitempty"`
	Change *Difference `json:"change,omitempty"`
}

// Difference is in microseconds of CPU per request, between the rounds of two rows, taken in pairs.
type Difference struct {
	Median float64 `json:"medianMicros"`
	Least  float64 `json:"leastMicros"`
	Most   float64 `json:"mostMicros"`
	// Share is Median over the other row's CPU per request.
	Share float64 `json:"share"`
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
	// BackendBusy is the backend's part of LoadBusy.
	BackendBusy float64 `json:"backendBusy"`
	// MemoryBytes is what the gateway's processes held, and IdleBytes what each idle connection added.
	MemoryBytes float64 `json:"memoryBytes"`
	IdleBytes   float64 `json:"idleBytesPerConnection,omitzero"`
	// These two are for each of the client's requests.
	BackendRequests float64 `json:"backendRequestsPerRequest"`
	LogLines        float64 `json:"logLinesPerRequest,omitzero"`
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

// Read reads what WriteJSON wrote.
func Read(from io.Reader) (*Report, error) {
	r := &Report{}
	if err := json.NewDecoder(from).Decode(r); err != nil {
		return nil, err
	}
	if len(r.Workloads) == 0 {
		return nil, errors.New("it has no workloads")
	}
	return r, nil
}

// WriteJSON prints the report with every round's figures.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
