package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func execute(args ...string) (string, error) {
	var out strings.Builder
	command := newCommand()
	command.SetArgs(args)
	command.SetOut(&out)
	command.SetErr(io.Discard)
	err := command.Execute()
	return out.String(), err
}

func saved(t *testing.T) string {
	const report = `{"workloads": [
		{"name": "first", "rows": [{"gateway": "haproxy", "role": "peer", "median": {"cpuMicros": 12.5}}]},
		{"name": "second", "rows": [{"gateway": "nginx", "role": "peer", "median": {"cpuMicros": 37.25}}]}]}`
	path := filepath.Join(t.TempDir(), "run.json")
	if err := os.WriteFile(path, []byte(report), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestASavedReportIsRenderedAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	table, err := execute("--from", saved(t), "-w", "second", "--html", path)
	page, _ := os.ReadFile(path)
	for _, text := range []string{table, string(page)} {
		if err != nil || !strings.Contains(text, "37.25") || strings.Contains(text, "12.50") {
			t.Errorf("got %v and\n%s", err, text)
		}
	}
}

func TestListNamesSetsWorkloadsAndGateways(t *testing.T) {
	text, err := execute("--list")
	for _, want := range []string{"policies: ", "(about ", "  auth-grpc ", "traefik"} {
		if err != nil || !strings.Contains(text, want) {
			t.Errorf("got %v, and no %q in\n%s", err, want, text)
		}
	}
}

func TestBadArgumentsAreNamedBeforeAnythingRuns(t *testing.T) {
	for want, args := range map[string][]string{
		`format "csv"`:        {"-o", "csv"},
		"--html: cannot":      {"--html", "absent/report.html"},
		"is a folder":         {"--json", "."},
		"is not a report":     {"--from", "main.go"},
		`no workload "third"`: {"--from", saved(t), "-w", "third"},
		"nothing to plot":     {"--from", saved(t), "-o", "svg"},
	} {
		if _, err := execute(args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", args, err, want)
		}
	}
}
