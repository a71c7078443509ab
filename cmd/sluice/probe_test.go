package main

import (
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane"
)

func TestProbe(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	expect := func(path string, status int, text string) {
		t.Helper()
		var output strings.Builder
		if got := run(t.Context(), []string{"probe", "--socket", socket, path}, dataplane.Options{}, &output, &output); got != status {
			t.Errorf("%s ended with %d, want %d", path, got, status)
		}
		expectText(t, output.String(), text)
	}
	expect("/healthz", 1, "no such file")

	left, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	check(t, err)
	left.SetUnlinkOnClose(false) // as a killed process leaves it
	left.Close()
	expect("/healthz", 1, "connection refused")

	paths := http.NewServeMux()
	paths.Handle("/healthz", answers("alive"))
	paths.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	server := newAdminServer(paths, slog.New(slog.DiscardHandler))
	defer server.Close()
	check(t, server.listenForProbes(socket))
	if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others could open the socket: %v, %v", info, err)
	}
	if server.listenForProbes("@sluice-test") == nil {
		t.Error("an abstract socket was accepted")
	}
	expect("/healthz", 0, "alive")
	expect("healthz", 0, "alive")
	expect("/readyz", 1, "/readyz answered 503")
}
