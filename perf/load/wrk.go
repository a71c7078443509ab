package load

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/workload"
)

var wrk = Generator{
	Name:  "wrk",
	Find:  func() (program.Program, error) { return program.Find("wrk", "-v", "wrk") },
	Args:  wrkArgs,
	Parse: parseWrk,
}

//go:embed wrk.lua
var wrkScript []byte

func wrkArgs(job Job) ([]string, error) {
	script, requests := filepath.Join(job.Dir, "wrk.lua"), filepath.Join(job.Dir, "requests")
	err := errors.Join(
		os.WriteFile(script, wrkScript, 0o644),
		os.WriteFile(requests, encodeRequests(job.Workload.Requests), 0o644),
	)
	return []string{
		"--threads", "1",
		"--connections", strconv.Itoa(job.Workload.Connections),
		"--duration", strconv.Itoa(int(job.Duration / time.Second)),
		"--timeout", "10s",
		"--script", script,
		"http://" + job.Address, "--", requests,
	}, err
}

// encodeRequests gives each request's exact bytes, followed by a NUL. Left to
// itself, wrk would send headers in the order of a Lua table.
func encodeRequests(requests []workload.Request) []byte {
	var out []byte
	for _, request := range requests {
		out = append(appendRequest(out, workload.Host, request), 0)
	}
	return out
}

// parseWrk reads the line that wrk.lua prints after wrk's own summary.
func parseWrk(_ Job, output []byte) (Result, error) {
	_, line, found := bytes.Cut(output, []byte("\nresult: "))
	if !found {
		return Result{}, fmt.Errorf("wrk printed no result: %q", output)
	}
	var result Result
	if err := json.Unmarshal(line, &result); err != nil {
		return Result{}, fmt.Errorf("wrk's result %q: %w", line, err)
	}
	return result, nil
}
