package admin

import (
	"compress/gzip"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"
	"golang.org/x/net/http/httpguts"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/metrics"
)

// These bound the memory that slow readers can hold.
const (
	maxScrapes    = 8
	scrapeTimeout = 30 * time.Second
)

// scraper serves /metrics: the few of the process from a registry, and then as a
// stream those that grow with the configuration.
type scraper struct {
	engine   *dataplane.Engine
	registry *prometheus.Registry
	slots    chan struct{}
}

func newScraper(engine *dataplane.Engine, more []prometheus.Collector) scraper {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{engine}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(more...)
	return scraper{engine, registry, make(chan struct{}, maxScrapes)}
}

func (s scraper) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-r.Context().Done():
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(scrapeTimeout)) // a test's recorder has none
	families, err := s.registry.Gather()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	out, finish := encodeFor(w, r)
	defer finish()
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(out, family); err != nil {
			return
		}
	}
	page, view := metrics.NewPage(out), s.engine.View()
	exposeEndpoints(page, view.Services, s.engine.Metrics().Expose(page))
	exposeCertificates(page, view.Snapshot)
	_ = page.Flush() // the scraper has left
}

func encodeFor(w http.ResponseWriter, r *http.Request) (_ io.Writer, finish func()) {
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	if !httpguts.HeaderValuesContainsToken(r.Header["Accept-Encoding"], "gzip") {
		return w, func() {}
	}
	w.Header().Set("Content-Encoding", "gzip")
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for a bad level
	return compressed, func() { compressed.Close() }
}
