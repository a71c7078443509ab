package admin_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/admin"
	"sluice.dev/sluice/dataplane/config"
)

func TestEndpointsFollowTheEngine(t *testing.T) {
	engine, err := dataplane.Start(dataplane.Options{Workers: 1, NoSteering: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	handler := admin.Handler(engine)
	expect := func(path string, status int, text string) {
		t.Helper()
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		if response.Code != status || !strings.Contains(response.Body.String(), text) {
			t.Errorf("%s: got %d %q, want %d %q", path, response.Code, response.Body, status, text)
		}
	}
	expect("/healthz", http.StatusOK, "ok")
	expect("/readyz", http.StatusServiceUnavailable, "first configuration")
	engine.Apply(&config.Snapshot{})
	expect("/readyz", http.StatusOK, "ok")
	if err := engine.Shutdown(t.Context()); err != nil {
		t.Error(err)
	}
	expect("/readyz", http.StatusServiceUnavailable, "shutting down")
	expect("/metrics", http.StatusOK, "\nsluice_fast_path_bytes_total{direction=\"to_backend\"} 0\n")
}
