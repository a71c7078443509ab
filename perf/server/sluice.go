package server

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/workload"
)

func sluiceServer(flags ...string) Server {
	return Server{
		Files: []string{"sluice.yaml"},
		Args: func(s Setup) []string {
			args := []string{"serve", "-f", s.file("sluice.yaml"), "--workers", strconv.Itoa(s.Cores), "--admin", AdminAddress, "--cgroup", s.Cgroup}
			return slices.Concat(args, workloadFlags(s), flags)
		},
	}
}

func workloadFlags(s Setup) (flags []string) {
	if s.Has(workload.AccessLog) {
		flags = append(flags, "--access-log", s.LogFile())
	}
	if s.Own != nil {
		for _, service := range s.Own.Services {
			flags = append(flags, "--backend="+service+"="+BackendAddress(s.Workload))
		}
	}
	return flags
}

func findSluice(path string) (program.Program, error) {
	path, err := locateSluice(path)
	if err != nil {
		return program.Program{}, fmt.Errorf("%w (run `make build`, or name the binary with --sluice)", err)
	}
	version := "unknown" // as for a script that wraps it
	if info, err := buildinfo.ReadFile(path); err == nil {
		version = info.Main.Version + " " + info.GoVersion
	}
	return program.Program{Path: path, Version: version}, nil
}

func locateSluice(path string) (string, error) {
	if path != "" {
		return exec.LookPath(path)
	}
	if self, err := os.Executable(); err == nil {
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), "sluice")); err == nil {
			return beside, nil
		}
	}
	if path, err := exec.LookPath("sluice"); err == nil {
		return path, nil
	}
	return "", errors.New("sluice is neither beside this program nor in PATH")
}

// Counters are Sluice's own account of its eBPF paths.
type Counters struct {
	// FastPathBytes is the sum of both directions.
	FastPathBytes      int64
	SteeredConnections int64
}

// ParseCounters reads Sluice's /metrics. An absent series counts as zero.
func ParseCounters(metrics io.Reader) (Counters, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(metrics)
	if err != nil {
		return Counters{}, err
	}
	total := func(name string) (sum int64) {
		for _, series := range families[name].GetMetric() {
			sum += int64(series.GetCounter().GetValue())
		}
		return sum
	}
	return Counters{
		FastPathBytes:      total("sluice_fast_path_bytes_total"),
		SteeredConnections: total("sluice_steered_connections_total"),
	}, nil
}
