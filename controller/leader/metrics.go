package leader

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/status"
)

// Handler serves /healthz, /readyz and /metrics. A replica is ready from when it
// first reaches the Lease, whoever holds that: an outage is no fault of its own.
func (c *Controller) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(c.metrics.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if c.election.reached.Load() {
			fmt.Fprintln(w, "ok")
		} else {
			http.Error(w, "not ready: waiting for the API server", http.StatusServiceUnavailable)
		}
	})
	return mux
}

type metrics struct {
	registry *prometheus.Registry
	writes   *prometheus.CounterVec
}

func newMetrics(writer *atomic.Pointer[status.Writer]) *metrics {
	whileLeading := func(name, help string, read func(*status.Writer) int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if w := writer.Load(); w != nil {
				return float64(read(w))
			}
			return 0
		})
	}
	m := &metrics{registry: prometheus.NewRegistry(), writes: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_controller_writes_total", Help: "Writes of statuses and of Sluice's own objects.",
	}, []string{"kind", "result"})}
	m.registry.MustRegister(m.writes, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		whileLeading("sluice_controller_leader", "Whether this replica holds the Lease.", func(*status.Writer) int { return 1 }),
		whileLeading("sluice_controller_status_queue_depth", "Objects whose status waits for a worker.", (*status.Writer).Queued))
	return m
}

func (m *metrics) count(kind string, err error) error {
	result := "error"
	if err == nil {
		result = "ok"
	} else if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		result = "conflict"
	}
	m.writes.WithLabelValues(kind, result).Inc()
	return err
}

type countingServer struct {
	status.Server
	metrics *metrics
}

func (s countingServer) Replace(ctx context.Context, target status.Target, body any) (string, error) {
	version, err := s.Server.Replace(ctx, target, body)
	return version, s.metrics.count(target.Kind, err)
}

type countingClient struct {
	client.Client
	metrics *metrics
}

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }

func (c countingClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	return c.metrics.count(kindOf(object), c.Client.Create(ctx, object, options...))
}

func (c countingClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return c.metrics.count(kindOf(object), c.Client.Update(ctx, object, options...))
}

func (c countingClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.metrics.count(kindOf(object), c.Client.Patch(ctx, object, patch, options...))
}

func (c countingClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return c.metrics.count(kindOf(object), c.Client.Delete(ctx, object, options...))
}
