package dataplane_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

func ruleTo(rule config.Rule, endpoints ...netip.AddrPort) *routes {
	r := &routes{}
	rule.Backends = []config.Backend{r.backend(1, endpoints...)}
	return r.prefix("/", rule)
}

func (g *gateway) headersFor(method string, header http.Header) (int, http.Header) {
	request := must(http.NewRequest(method, g.url("/"), nil))
	request.Header = header
	response := must(g.client.Do(request)) //nolint:bodyclose // on the next line
	response.Body.Close()
	return response.StatusCode, response.Header
}

func TestCORS(t *testing.T) {
	lax := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Vary", "Accept")
	})
	cors := &config.CORS{
		Origins: []string{"https://a.test", "http://*.b.test:8080"}, Methods: []string{"GET", "PUT"}, Headers: []string{"*"},
		ExposeHeaders: []string{"X-A", "X-B"}, Credentials: true, MaxAge: 60,
	}
	g := startGateway(t, ruleTo(config.Rule{Filters: config.Filters{CORS: cors}}, lax))
	for origin, allowed := range map[string]bool{
		"https://a.test": true, "https://a.test:443": true, "http://x.y.b.test:8080": true,
		"http://a.test": false, "https://a.test:1": false, "https://xa.test": false, "https://a.test.evil": false, "null": false, "": false,
		"http://b.test:8080": false, "http://x.b.test": false, "http://evil/.b.test:8080": false,
	} {
		status, got := g.headersFor(http.MethodGet, http.Header{"Origin": {origin}})
		want := map[bool]string{true: fmt.Sprint([]string{origin}, " true X-A, X-B"), false: "[]  "}[allowed]
		if status != http.StatusOK || got.Get("Vary") != "Accept,Origin" ||
			fmt.Sprint(got["Access-Control-Allow-Origin"], " ", got.Get("Access-Control-Allow-Credentials"), " ", got.Get("Access-Control-Expose-Headers")) != want {
			t.Errorf("%q: got %d %v", origin, status, got)
		}
	}
	for origin, want := range map[string]string{"https://a.test": "https://a.test|GET, PUT|x-1|60", "https://evil": "|||"} {
		status, got := g.headersFor(http.MethodOptions, http.Header{"Origin": {origin}, "Access-Control-Request-Method": {"PUT"}, "Access-Control-Request-Headers": {"x-1"}})
		var values []string
		for _, name := range []string{"Allow-Origin", "Allow-Methods", "Allow-Headers", "Max-Age"} {
			values = append(values, got.Get("Access-Control-"+name))
		}
		if status != http.StatusNoContent || strings.Join(values, "|") != want {
			t.Errorf("preflight from %s: got %d %v", origin, status, got)
		}
	}
	if status, _ := g.headersFor(http.MethodOptions, http.Header{"Origin": {"https://a.test"}}); status != http.StatusOK {
		t.Errorf("an OPTIONS that is no preflight got %d", status)
	}
}

func TestMirrors(t *testing.T) {
	r, copies := &routes{}, make(chan string, 1000)
	var sampled atomic.Int32
	mirrorTo := func(numerator uint32, address netip.AddrPort) config.Mirror {
		return config.Mirror{Service: r.backend(1, address).Service, Numerator: numerator, Denominator: 100}
	}
	mirrors := []config.Mirror{
		mirrorTo(100, serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, request *http.Request) {
			copies <- request.URL.Path + " " + digest(request.Body)
			_, _ = io.Copy(w, noise(100000))
		})),
		mirrorTo(25, serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(http.ResponseWriter, *http.Request) { sampled.Add(1) })),
		mirrorTo(100, unusedAddress(t)),
		mirrorTo(100, addressOf(listenOn(t, "127.0.0.1:0"))), // never reads
		{Numerator: 1, Denominator: 1},
	}
	r.prefix("/", config.Rule{Filters: config.Filters{Mirrors: mirrors}, Backends: []config.Backend{r.backend(1, serveHTTP(t, listenOn(t, "127.0.0.1:0"), noiseBackend))}})
	g := startGateway(t, r)
	upload := func(size int) {
		t.Helper()
		if _, got := fetch(t, g.client, must(http.NewRequest(http.MethodPost, g.url("/p"), noise(size)))); got != digest(noise(size)) {
			t.Fatalf("the original arrived as %s", got)
		}
	}
	const requests = 400
	for i := range requests {
		size := i * i % 200_000
		if upload(size); <-copies != "/p "+digest(noise(size)) {
			t.Fatalf("the copy of %d bytes differs", size)
		}
	}
	upload(50_000_000)
	// Six standard deviations either side of a quarter.
	if n, got := sampled.Load(), g.stats().Requests; n < 48 || n > 152 || len(got) != 1 || got[200] != requests+1 {
		t.Errorf("%d were sampled, and these counted: %v", n, got)
	}
}

func TestRetries(t *testing.T) {
	var attempts atomic.Int32
	flaky := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, request *http.Request) {
		got := digest(request.Body)
		switch plan := request.URL.Path[1:] + "k"; plan[min(int(attempts.Add(1)), len(plan))-1] {
		case 'e':
			w.WriteHeader(http.StatusInternalServerError)
		case 'o':
			w.WriteHeader(http.StatusTeapot)
		case 'c':
			panic(http.ErrAbortHandler)
		case 's':
			<-request.Context().Done()
		}
		_, _ = io.WriteString(w, got)
	})
	const backoff = 20 * time.Millisecond
	g := startGateway(t, ruleTo(config.Rule{
		Retry:    &config.Retry{Codes: []int{500}, Attempts: 3, Backoff: backoff},
		Timeouts: config.Timeouts{Set: true, BackendRequest: time.Second},
	}, flaky))
	// Each letter is what an attempt does: an error, another status, a cut, silence.
	for _, c := range []struct {
		plan                   string
		size, status, attempts int
	}{
		{"ecs", 100_000, 200, 4}, {"eeee", 10, 500, 4}, {"eeec", 0, 502, 4}, {"o", 10, 418, 1}, {"e", 1 << 20, 500, 1},
	} {
		attempts.Store(0)
		began := time.Now()
		status, got := fetch(t, g.client, must(http.NewRequest(http.MethodPost, g.url("/"+c.plan), noise(c.size))))
		if status != c.status || int(attempts.Load()) != c.attempts || status != http.StatusBadGateway && got != digest(noise(c.size)) ||
			time.Since(began) < time.Duration(c.attempts-1)*backoff {
			t.Errorf("%+v: got %d %q after %d attempts in %v", c, status, got, attempts.Load(), time.Since(began))
		}
	}
}

func TestTheRequestTimeoutCoversRetries(t *testing.T) {
	rule := config.Rule{Retry: &config.Retry{Attempts: 9, Backoff: time.Hour}, Timeouts: config.Timeouts{Set: true, Request: 100 * time.Millisecond}}
	if status, _ := startGateway(t, ruleTo(rule, unusedAddress(t))).get("/"); status != http.StatusGatewayTimeout {
		t.Errorf("got %d", status)
	}
}

func TestSessionPersistence(t *testing.T) {
	endpoints := map[string]netip.AddrPort{"a": named(t, "a"), "b": named(t, "b"), "c": named(t, "c")}
	serve := func(session *config.Session, without string) *routes {
		r, rule := &routes{}, config.Rule{Session: session}
		for name, address := range endpoints {
			if name != without {
				rule.Backends = append(rule.Backends, r.backend(1, address))
			}
		}
		return r.prefix("/", rule)
	}
	cookie := &config.Session{Name: "s", Lifetime: time.Hour, Permanent: true}
	g := startGateway(t, serve(cookie, ""), workers(2))
	_, header := g.headersFor(http.MethodGet, http.Header{})
	issued := must(http.ParseSetCookie(header.Get("Set-Cookie")))
	if issued.MaxAge != 3600 || !issued.HttpOnly || issued.Path != "/" || strings.Contains(issued.Value, "127") {
		t.Errorf("got %v", issued)
	}
	digest, _, _ := strings.Cut(issued.Value, ".")
	for token, renewed := range map[string]bool{issued.Value: false, digest + ".1": true, "nonsense": true} {
		if _, got := g.headersFor(http.MethodGet, http.Header{"Cookie": {"x=1; s=" + token}}); (got.Get("Set-Cookie") != "") != renewed {
			t.Errorf("%q: got %v", token, got)
		}
	}

	g.client.Jar = must(cookiejar.New(nil))
	_, first := g.get("/")
	if seen := g.tally(20); seen[first] != 20 {
		t.Errorf("after %s, got %v", first, seen)
	}
	g.apply(serve(cookie, first))
	if seen := g.tally(20); len(seen) != 1 || seen[first] != 0 {
		t.Errorf("without %s, got %v", first, seen)
	}

	g.apply(serve(&config.Session{Name: "X-Session", Header: true}, ""))
	_, header = g.headersFor(http.MethodGet, http.Header{})
	if _, got := g.headersFor(http.MethodGet, http.Header{"X-Session": header["X-Session"]}); header.Get("X-Session") == "" || got.Get("X-Session") != "" {
		t.Errorf("got %v and then %v", header, got)
	}
}

func TestABackendThatWithholdsItsContinueIsTheSilentOne(t *testing.T) {
	script{client.sends("PUT / HTTP/1.1|Host: a|Expect: 100-continue|Content-Length: 1||"), answered(504, "by the backend")}.
		once(t, func(o *dataplane.Options) { o.Limits.SilenceTimeout = 100 * time.Millisecond })
}
