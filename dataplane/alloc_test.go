package dataplane_test

import (
	"io"
	"net"
	"runtime"
	"slices"
	"testing"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// rawExchange plays one exchange without allocating. Its texts are a script's.
type rawExchange struct{ request, response string }

var rawExchanges = map[string]rawExchange{
	"GET": {
		"GET /api/./%61?v=%32 HTTP/1.1|Host: Example.COM:80|Cookie: a=1|Canary: x|Canary: y|Connection: keep-alive|X-Forwarded-For: x||",
		"HTTP/1.1 200 OK|Server: x|Keep-Alive: timeout=60|Content-Length: 3||end",
	},
	"POST": {
		"POST /api/a?v=2 HTTP/1.1|Host: a|Canary: x,y|Transfer-Encoding: chunked||2|hi|0||",
		"HTTP/1.1 100 Continue||HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|ok|0|Sum: 1||",
	},
}

// busyRoutes uses every feature that a request can meet on its way to a backend.
func busyRoutes(listener net.Listener) *routes {
	r := &routes{}
	edit := must(config.NewHeaderEdit([]config.Header{{Name: "A", Value: "b"}}, []config.Header{{Name: "Cookie", Value: "b=2"}}, []string{"Server"}))
	filters := config.Filters{RequestHeaders: edit, ResponseHeaders: edit, Rewrite: &config.Rewrite{Path: config.ReplacePrefix("/api", "/v2")}}
	r.entries = append(r.entries, matcher.Entry[*config.Rule]{
		Match: matcher.Match{Path: "/api", Headers: []matcher.Condition{{Name: "canary", Value: "x,y"}}, Query: []matcher.Condition{{Name: "v", Value: "2"}}},
		Value: &config.Rule{
			Filters:  filters,
			Timeouts: config.Timeouts{Set: true, Request: patience},
			Backends: []config.Backend{r.backend(9, addressOf(listener)), r.backend(1, addressOf(listener))},
		},
	})
	return r
}

// roundTripper returns a function that plays the exchange once more.
func (x rawExchange) roundTripper(t testing.TB, g *gateway, listener net.Listener) func() {
	request, response, buffer := []byte(expand(x.request)), []byte(expand(x.response)), make([]byte, 4096)
	downstream := g.dial()
	must(downstream.Write(request))
	upstream := must(listener.Accept())
	t.Cleanup(func() { upstream.Close() })
	// The first exchange shows how much each side gets.
	g.Quiesce()
	g.Quiesce()
	forwarded := must(upstream.Read(buffer))
	must(upstream.Write(response))
	g.Quiesce()
	relayed := must(downstream.Read(buffer))
	return func() {
		must(downstream.Write(request))
		must(io.ReadFull(upstream, buffer[:forwarded]))
		must(upstream.Write(response))
		must(io.ReadFull(downstream, buffer[:relayed]))
	}
}

const batches, batch = 10, 200

// expectNoAllocation wants a whole batch without one; the others allow for warming
// up and for the runtime's own work. testing.AllocsPerRun would round a few away,
// and would leave the test no processor beside the loop's.
func expectNoAllocation(t *testing.T, roundTrip func()) {
	t.Helper()
	var before, after runtime.MemStats
	counts := make([]uint64, batches)
	for i := range counts {
		runtime.ReadMemStats(&before)
		for range batch {
			roundTrip()
		}
		runtime.ReadMemStats(&after)
		counts[i] = after.Mallocs - before.Mallocs
	}
	if slices.Min(counts) != 0 {
		t.Errorf("batches of %d requests made %v allocations", batch, counts)
	}
}

func TestAProxiedRequestAllocatesNothing(t *testing.T) {
	for name, x := range rawExchanges {
		t.Run(name, func(t *testing.T) {
			listener := listenOn(t, "127.0.0.1:0")
			g := startGateway(t, busyRoutes(listener))
			expectNoAllocation(t, x.roundTripper(t, g, listener))
			if got := g.stats().Requests; len(got) != 1 || got[200] < batches*batch {
				t.Errorf("requests counted: %v", got)
			}
		})
	}
}
