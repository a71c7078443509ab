// Package admin serves an engine's health checks, metrics, configuration and profiles.
package admin

import (
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"sluice.dev/sluice/dataplane"
)

// Handler serves /healthz, /readyz and /metrics, with those of any more collectors.
// On loopback it adds /kernel, and on a Unix socket /debug/ too.
func Handler(engine *dataplane.Engine, more ...prometheus.Collector) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", newScraper(engine, more))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !engine.Ready() {
			http.Error(w, "not ready: waiting for the first configuration, or shutting down", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /kernel", local(func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, engine.Kernel()) }))
	mux.Handle("GET /debug/config", private(func(w http.ResponseWriter, _ *http.Request) { dump(w, engine.View()) }))
	return WithProfiles(mux)
}
