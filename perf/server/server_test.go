package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.dev/sluice/perf/workload"
)

func TestEveryConfigurationNamesEveryBackend(t *testing.T) {
	for _, w := range workload.All() {
		w.Routes = w.Routes[:min(20, len(w.Routes))]
		for _, gateway := range Gateways("") {
			if gateway.Serves(w) && gateway.Role != Direct {
				t.Run(w.Name+"/"+gateway.Name, func(t *testing.T) { expectBackends(t, w, gateway.Configure) })
			}
		}
		t.Run(w.Name+"/backend", func(t *testing.T) { expectBackends(t, w, ConfigureBackend) })
	}
}

func expectBackends(t *testing.T, w workload.Workload, configure func(Setup) ([]string, error)) {
	setup := Setup{Workload: w, Dir: t.TempDir()}
	command, err := configure(setup)
	if err != nil {
		t.Fatal(err)
	}
	var text []byte
	for _, argument := range append(command, setup.file("traefik-routes.yaml")) {
		if filepath.Dir(argument) == setup.Dir {
			more, _ := os.ReadFile(argument)
			text = append(text, more...)
		}
	}
	for _, backend := range w.Backends() {
		if !strings.Contains(string(text), backend) {
			t.Errorf("the configuration of %v lacks %s", command, backend)
		}
	}
}

func TestParseCounters(t *testing.T) {
	got, err := ParseCounters(strings.NewReader(`# TYPE sluice_fast_path_bytes_total counter
sluice_fast_path_bytes_total{direction="a"} 1.5e+06
sluice_fast_path_bytes_total{direction="b"} 7
# TYPE sluice_steered_connections_total counter
sluice_steered_connections_total 64
# TYPE go_threads gauge
go_threads 9
`))
	if want := (Counters{FastPathBytes: 1500007, SteeredConnections: 64}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := ParseCounters(strings.NewReader("go_threads 9\n")); err != nil || got != (Counters{}) {
		t.Errorf("without the series: got %+v, %v", got, err)
	}
	if _, err := ParseCounters(strings.NewReader("<html>\n")); err == nil {
		t.Error("a page that is not metrics was accepted")
	}
}

func TestParseRequests(t *testing.T) {
	got, err := ParseRequests("Active connections: 2 \nserver accepts handled requests\n 7 7 31 \nReading: 0\n")
	if _, missing := ParseRequests("seen"); got != 31 || err != nil || missing == nil {
		t.Errorf("got %d, %v; and %v without the counts", got, err, missing)
	}
}

func TestModulesDir(t *testing.T) {
	for build, want := range map[string]string{
		"configure arguments: --prefix=/usr/share/nginx --modules-path=/usr/lib/nginx/modules --with-compat": "/usr/lib/nginx/modules",
		"configure arguments: --prefix=/opt/nginx\n":                                                         "/opt/nginx/modules",
		"configure arguments:\n": "/usr/local/nginx/modules",
	} {
		if got := modulesDir(build); got != want {
			t.Errorf("modulesDir(%q) = %q, want %q", build, got, want)
		}
	}
}
