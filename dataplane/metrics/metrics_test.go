package metrics

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

var web, canary = config.NewServiceKey("shop", "web", 80), config.NewServiceKey("shop", "canary", 80)

func ruleTo(route string, services ...config.ServiceKey) *config.Rule {
	rule := &config.Rule{Kind: "HTTPRoute", Route: route, Name: "main"}
	for _, service := range services {
		rule.Backends = append(rule.Backends, config.Backend{Service: service})
	}
	return rule
}

// follow gives the registry a Gateway with these rules.
func follow(r *Registry, rules ...*config.Rule) *config.Port {
	byHost := map[string]*config.Rule{}
	for i, rule := range rules {
		byHost[fmt.Sprint(i)] = rule
	}
	port := &config.Port{Gateway: "infra/edge", Listeners: matcher.NewHosts(map[string]*config.Listener{"": {Streams: matcher.NewHosts(byHost)}})}
	r.Follow(&config.Snapshot{Ports: []*config.Port{port}})
	return port
}

// newMeter is for a test that plays the loop itself.
func newMeter(t testing.TB, r *Registry) *Meter {
	t.Cleanup(r.Stop)
	return r.NewMeter(func(f func()) bool {
		f()
		return true
	})
}

func ok(port *config.Port, rule *config.Rule, service config.ServiceKey) *Exchange {
	return &Exchange{Port: port, Rule: rule, Service: service, Outcome: Outcome{Status: 200}, Latency: 5 * time.Millisecond, Attempts: 1, ResponseBytes: 10}
}

func scrape(t *testing.T, r *Registry) string {
	t.Helper()
	var text strings.Builder
	page := NewPage(&text)
	r.Expose(page)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	if err := page.Flush(); err != nil {
		t.Fatal(err)
	} else if _, err := parser.TextToMetricFamilies(strings.NewReader(text.String())); err != nil {
		t.Fatalf("%v in:\n%s", err, &text)
	}
	return text.String()
}

func expect(t *testing.T, page string, present bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(page, text) != present {
			t.Errorf("%q is present: %v, in:\n%s", text, !present, page)
		}
	}
}

const webLabels = `{gateway="infra/edge",route_kind="HTTPRoute",route="shop/app",rule="main",backend="shop/web"`

func TestLoopsAddUp(t *testing.T) {
	r, rule := &Registry{}, ruleTo("shop/app", web, canary)
	port := follow(r, rule)
	newMeter(t, r).Count(ok(port, rule, web))
	slow := ok(port, rule, web)
	slow.Latency, slow.Attempts = time.Hour, 3
	newMeter(t, r).Count(slow)
	page := scrape(t, r)
	expect(t, page, true,
		"sluice_requests_total"+webLabels+`,code="200"} 2`+"\n", "sluice_response_bytes_total"+webLabels+"} 20\n", "sluice_retries_total"+webLabels+"} 2\n",
		`le="0.0025"} 0`, `le="0.005"} 1`, `le="60"} 1`, `le="+Inf"} 2`, "_sum"+webLabels+"} 3600.005\n", "_count"+webLabels+"} 2\n")
	expect(t, page, false, "canary", "sluice_streams_total")
}

func TestSeriesSurviveEditsAndGoWithTheirOwners(t *testing.T) {
	r, before, after := &Registry{}, ruleTo("shop/app", web, canary), ruleTo("shop/app", web)
	m, port := newMeter(t, r), follow(r, before)
	m.Connection(port, +1)
	m.Count(ok(port, before, web))
	m.Count(ok(port, before, canary))
	m.Count(ok(follow(r, after), after, web))
	expect(t, scrape(t, r), true, webLabels+`,code="200"} 2`)
	m.Count(ok(port, before, canary)) // was in flight
	expect(t, scrape(t, r), false, "canary")

	follow(r)
	expect(t, scrape(t, r), false, "shop/app")
	r.Follow(&config.Snapshot{})
	expect(t, scrape(t, r), true, `sluice_gateway_connections_open{gateway="infra/edge"} 1`)
	m.Connection(port, -1)
	if page := scrape(t, r); page != "" || len(m.bound)+len(m.ports)+len(r.series.byKey)+len(r.gateways.byKey) > 0 {
		t.Errorf("left over: %v, %v, %v, %v\n%s", m.bound, m.ports, r.series.byKey, r.gateways.byKey, page)
	}
}

func TestABackendCannotMultiplySeries(t *testing.T) {
	r, rule := &Registry{}, ruleTo("shop/app", web)
	m, x := newMeter(t, r), ok(follow(r, rule), rule, web)
	for x.Outcome.Status = 520; x.Outcome.Status <= 999; x.Outcome.Status++ {
		m.Count(x)
	}
	page := scrape(t, r)
	expect(t, page, true, `code="523"} 1`, `code="5xx"} 76`, `code="9xx"} 100`)
	expect(t, page, false, `code="524"`)
	for text, want := range map[string]int{"": -1, "0": 0, "9": 9, "16": 16, "17": 2, "-1": 2, "x": 2, "100": 2} {
		if got := ParseGRPCStatus(text).Code(); got != want {
			t.Errorf("grpc-status %q is %d, want %d", text, got, want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	r, rule := &Registry{}, ruleTo("a\"} 1\n\\\xff", web)
	newMeter(t, r).Count(ok(follow(r, rule), rule, web))
	expect(t, scrape(t, r), true, `route="a\"} 1\n\\`+"\uFFFD\"")
}

func TestNothingIsLostToEditsAndScrapes(t *testing.T) {
	const loops, requests = 3, 2000
	r := &Registry{}
	defer r.Stop()
	follow(r, ruleTo("shop/app", web))
	var running sync.WaitGroup
	for range loops {
		mailbox := make(chan func(), loops*requests)
		m := r.NewMeter(func(f func()) bool {
			mailbox <- f
			return true
		})
		running.Go(func() {
			for i := range requests {
				rule := ruleTo("shop/app", web)
				if m.Count(ok(follow(r, rule), rule, web)); i%16 == 0 {
					r.Expose(NewPage(io.Discard))
				}
				if len(mailbox) > 0 {
					(<-mailbox)()
				}
			}
		})
	}
	if running.Wait(); r.Requests()[200] != loops*requests {
		t.Errorf("counted %v", r.Requests())
	}
}

func TestLoopsShareNoCacheLine(t *testing.T) {
	for _, size := range []uintptr{unsafe.Sizeof(link[int, counters]{}), unsafe.Sizeof(link[int, gatewayCounters]{}), unsafe.Sizeof(link[string, lineCounter]{})} {
		if size%64 != 0 {
			t.Errorf("counters take %d bytes", size)
		}
	}
}

// busy returns one counted exchange for each of n routes, in random order.
func busy(b *testing.B, n int) (*Meter, []Exchange) {
	r, rules, exchanges := &Registry{}, make([]*config.Rule, n), make([]Exchange, n)
	for i := range rules {
		rules[i] = ruleTo(fmt.Sprint("shop/route-", i), config.NewServiceKey("shop", fmt.Sprint("web-", i), 80))
	}
	m, port := newMeter(b, r), follow(r, rules...)
	for i, place := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		exchanges[place] = *ok(port, rules[i], rules[i].Backends[0].Service)
		m.Count(&exchanges[place])
	}
	b.ReportAllocs()
	return m, exchanges
}

func BenchmarkCount(b *testing.B) {
	for _, routes := range []int{10, 10_000} {
		b.Run(fmt.Sprint(routes), func(b *testing.B) {
			m, exchanges := busy(b, routes)
			for i := 0; b.Loop(); i++ {
				m.Count(&exchanges[i%routes])
			}
		})
	}
}

func BenchmarkScrapeOf10000Routes(b *testing.B) {
	m, _ := busy(b, 10_000)
	for b.Loop() {
		m.registry.Expose(NewPage(io.Discard))
	}
}

func BenchmarkSweepOf10000Routes(b *testing.B) {
	m, _ := busy(b, 10_000)
	for b.Loop() {
		m.registry.unswept = true
		m.registry.sweep()
	}
}
