package admin

import (
	"github.com/prometheus/client_golang/prometheus"

	"sluice.dev/sluice/dataplane"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("sluice_"+name, help, labels, nil)
}

var (
	accepted         = describe("connections_total", "Connections accepted from clients.")
	connections      = describe("connections_open", "Connections from clients that are open.")
	unavailablePorts = describe("unavailable_ports", "Listener addresses that cannot be served.")
	panics           = describe("panics_total", "Panics that the engine survived by closing what was involved.")
	shed             = describe("shed_connections_total", "Connections from clients that were closed to stay within the memory or connection limit.")
	memoryLimit      = describe("memory_limit_bytes", "The memory that the process keeps within.")
	droppedLines     = describe("access_log_dropped_total", "Lines of the access log that were lost because its file was blocked or failing.")
	steering         = describe("steering_enabled", "Whether eBPF steers connections.")
	steered          = describe("steered_connections_total", "Connection attempts that eBPF steered to the engine.")
	fastPath         = describe("fast_path_enabled", "Whether the sockmap fast path passed its checks and is on.")
	fastPathBytes    = describe("fast_path_bytes_total", "Bytes that the sockmap fast path carried.", "direction")
)

// collector reads the engine's counters when scraped, so that requests pay for
// nothing but their own loop's increments.
type collector struct{ engine *dataplane.Engine }

// Describe leaves the collector unchecked, which spares listing each metric twice.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	stats, err := c.engine.Stats()
	if err != nil {
		out <- prometheus.NewInvalidMetric(fastPathBytes, err)
		return
	}
	counter := func(desc *prometheus.Desc, value uint64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
	}
	gauge := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
	counter(droppedLines, stats.DroppedLines)
	counter(accepted, stats.Accepted)
	counter(panics, stats.Panics)
	counter(shed, stats.Shed)
	gauge(memoryLimit, float64(stats.MemoryLimit))
	counter(steered, stats.Steered)
	counter(fastPathBytes, stats.ToBackends, "to_backend")
	counter(fastPathBytes, stats.FromBackends, "from_backend")
	gauge(connections, float64(stats.Connections))
	gauge(unavailablePorts, float64(stats.UnavailablePorts))
	gauge(steering, oneIf(stats.Steering))
	gauge(fastPath, oneIf(stats.FastPath))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
