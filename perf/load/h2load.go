package load

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/workload"
)

// h2load repeats a workload's first request. It gives no percentiles: those take
// a write to its log for each request, on the CPU that the backend needs.
var h2load = Generator{
	Name:  "h2load",
	Find:  func() (program.Program, error) { return program.Find("h2load", "--version", "nghttp2-client") },
	Args:  h2loadArgs,
	Parse: parseH2load,
}

func h2loadArgs(job Job) ([]string, error) {
	w := job.Workload
	args := []string{
		"--threads=1",
		"--clients=" + strconv.Itoa(w.Connections),
		"--max-concurrent-streams=" + strconv.Itoa(max(1, w.Streams)),
		"--duration=" + strconv.Itoa(int(job.Duration/time.Second)),
		"--tls13-ciphers=" + workload.Cipher, "--groups=" + workload.KeyExchange,
		"--connect-to=" + job.Address,
	}
	if !w.Multiplexed() {
		args = append(args, "--h1")
	}
	request, err := requestArgs(w.Requests[0], job.Dir)
	return append(append(args, request...), w.Scheme()+"://"+workload.Host+w.Requests[0].URI), err
}

func requestArgs(request workload.Request, dir string) (args []string, err error) {
	for _, header := range request.Headers {
		args = append(args, "--header="+strings.ToLower(header.Name)+": "+header.Value)
	}
	if request.Body == "" {
		return args, nil
	}
	body := filepath.Join(dir, "body")
	return append(args, "--data="+body), os.WriteFile(body, []byte(request.Body), 0o644)
}

var h2loadSummary = regexp.MustCompile(`finished in (\S+),.*
requests: .* (\d+) succeeded, (\d+) failed, (\d+) errored, (\d+) timeout
status codes: \d+ 2xx, (\d+) 3xx, \d+ 4xx, \d+ 5xx
traffic: .*\((\d+)\) data`)

func parseH2load(job Job, output []byte) (Result, error) {
	match := h2loadSummary.FindStringSubmatch(string(output))
	if match == nil {
		return Result{}, fmt.Errorf("h2load printed no result: %.2000q", output)
	}
	var r Result
	var failed, redirected int64
	_, countErr := fmt.Sscan(strings.Join(match[2:], " "), &r.Requests, &failed, &r.SocketErrors, &r.Timeouts, &redirected, &r.Bytes)
	// Its failures include its errors, and those its timeouts. It takes 3xx for success.
	r.BadStatuses, r.SocketErrors = failed-r.SocketErrors+redirected, r.SocketErrors-r.Timeouts
	elapsed, timeErr := time.ParseDuration(match[1])
	r.Elapsed = elapsed
	return r, errors.Join(countErr, timeErr, checkNegotiation(job.Workload, output))
}

// checkNegotiation makes sure that every gateway was timed on the same protocols.
func checkNegotiation(w workload.Workload, output []byte) error {
	var lines []string
	if w.TLS {
		lines = []string{"TLS Protocol: " + workload.TLSVersion, "Cipher: " + workload.Cipher, "Server Temp Key: " + workload.KeyExchange + " "}
	}
	if w.Multiplexed() {
		lines = append(lines, "Application protocol: h2")
	}
	for _, line := range lines {
		if !bytes.Contains(output, []byte("\n"+line)) {
			return fmt.Errorf("h2load did not report %q: %.500q", line, output)
		}
	}
	return nil
}
