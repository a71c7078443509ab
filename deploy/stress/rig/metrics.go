package rig

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

var adminClient = http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// Ask gets a page from the admin address, and fails unless the status is 200.
func (s *Sluice) Ask(path string) (string, error) {
	response, err := adminClient.Get("http://" + s.Admin + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", path, response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

// Metric adds up the series of a name, which may have labels as /metrics prints them.
func (s *Sluice) Metric(name string) (sum float64) {
	s.t.Helper()
	page, err := s.Ask("/metrics")
	Must(s.t, err)
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			Must(s.t, err)
			sum += value
		}
	}
	return sum
}

// RequireBPF fails unless connections were steered, and the fast path carried bytes both ways.
func (s *Sluice) RequireBPF() {
	s.t.Helper()
	for _, series := range []string{
		"sluice_steered_connections_total",
		`sluice_fast_path_bytes_total{direction="to_backend"}`,
		`sluice_fast_path_bytes_total{direction="from_backend"}`,
	} {
		if s.Metric(series) == 0 {
			s.t.Errorf("%s is 0 in process %d", series, s.Pid)
		}
	}
}
