package controller

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	lastSync = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "sluice_last_sync_timestamp_seconds", Help: "When a change to the objects was last applied.",
	})
	lastSyncDuration = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "sluice_last_sync_duration_seconds", Help: "How long that change took to translate and apply.",
	})
	syncDurations = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "sluice_sync_duration_seconds", Help: "How long changes took to translate and apply.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
	})
	objectsInError = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "sluice_objects_in_error", Help: "Objects that are not served as written.",
	}, []string{"kind"})
)

// Metrics describe the one source that a process follows.
func Metrics() []prometheus.Collector {
	return []prometheus.Collector{lastSync, lastSyncDuration, syncDurations, objectsInError}
}

func recordSync(took time.Duration) {
	lastSync.SetToCurrentTime()
	lastSyncDuration.Set(took.Seconds())
	syncDurations.Observe(took.Seconds())
}
