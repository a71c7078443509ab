package dataplane_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/accesslog"
	"sluice.dev/sluice/dataplane/admin"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// loggedGateway is a gateway with an access log.
type loggedGateway struct {
	*gateway
	path string
	read int
}

func startLogged(t *testing.T, r *routes, options accesslog.Options) *loggedGateway {
	path := filepath.Join(t.TempDir(), "log")
	log := must(accesslog.Open(path, options))
	t.Cleanup(log.Close)
	return &loggedGateway{gateway: startGateway(t, r, func(o *dataplane.Options) { o.AccessLog = log }), path: path}
}

// expectLines takes, for each of the lines that follow, pairs such as "status=200|reason=".
func (g *loggedGateway) expectLines(wanted ...string) {
	g.t.Helper()
	var lines []string
	eventually(g.t, "the lines are logged", func() bool {
		lines = strings.Split(string(must(os.ReadFile(g.path))), "\n")[g.read:]
		return len(lines) > len(wanted)
	})
	g.read += len(wanted)
	for i, pairs := range wanted {
		var got map[string]any
		must(0, json.Unmarshal([]byte(lines[i]), &got))
		for pair := range strings.SplitSeq(pairs, "|") {
			name, want, _ := strings.Cut(pair, "=")
			if value, ok := got[name]; ok != (want != "") || ok && want != "*" && fmt.Sprint(value) != want {
				g.t.Errorf("want %s in %s", pair, lines[i])
			}
		}
	}
}

func (g *loggedGateway) expectSamples(samples ...string) {
	g.t.Helper()
	page := httptest.NewRecorder()
	admin.Handler(g.Engine).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, sample := range samples {
		if !strings.Contains(page.Body.String(), sample+"\n") {
			g.t.Errorf("want %s in:\n%s", sample, page.Body)
		}
	}
}

// say sends a request as it is, and reads until the connection closes.
func (g *loggedGateway) say(request string) {
	conn := g.dial()
	must(io.WriteString(conn, expand(request)))
	_, _ = io.Copy(io.Discard, conn) // some are cut
}

func TestEachEndingIsRecordedOnceWithItsReason(t *testing.T) {
	r := &routes{}
	backend := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(w, request.Body)
		switch request.URL.Path {
		case "/grpc":
			w.(http.Flusher).Flush()
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "5")
		case "/cut":
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	})
	live := []config.Backend{r.backend(1, backend)}
	r.prefix("/", config.Rule{Route: "a/live", Name: "all", Backends: live})
	r.prefix("/old", config.Rule{Route: "a/rewrite", Backends: live, Filters: config.Filters{
		Rewrite: &config.Rewrite{Host: "other", Path: config.ReplaceFullPath("/new")}, Mirrors: []config.Mirror{{Service: live[0].Service, Numerator: 1, Denominator: 1}},
	}})
	r.prefix("/dead", config.Rule{Route: "a/dead", Backends: []config.Backend{r.backend(1, unusedAddress(t), unusedAddress(t))}})
	r.prefix("/moved", config.Rule{Route: "a/moved", Filters: config.Filters{Redirect: &config.Redirect{Status: 301}}})
	g := startLogged(t, r, accesslog.Options{})
	const rest = " HTTP/1.1|Host: h|Connection: close|"
	g.say("POST /x/../old?key=1" + rest + "User-Agent: \"\xff|X-Request-ID: 7|Content-Length: 2||hi")
	g.say("GET /dead" + rest + "|")
	g.say("GET /dead" + rest + "Content-Type: application/grpc||")
	g.say("GET /moved" + rest + "|")
	g.say("GET /grpc" + rest + "TE: trailers||")
	g.say("GET /cut" + rest + "|")
	g.say("POST /" + rest + "Transfer-Encoding: chunked||zz|")
	g.say("GET /" + rest + "no colon||")
	g.expectLines(
		"host=h|path=/x/../old|query=|user_agent=\"\uFFFD|request_id=7|listener=http|route=a/rewrite|endpoint="+backend.String()+
			"|attempts=1|status=200|request_bytes=2|response_bytes=2|connect_ms=*|first_byte_ms=*|reason=",
		"status=502|attempts=2|first_byte_ms=|reason=cannot connect to the backend",
		"status=502|grpc_status=14",
		"status=301|backend=|reason=redirected by the gateway",
		"rule=all|status=200|grpc_status=5|reason=",
		"path=/cut|status=200|reason=*",
		"method=POST|route=a/live|status=400|reason=*",
		"client=127.0.0.1|gateway=test/gateway|route=|status=400|reason=malformed header field",
	)
	g.expectSamples(
		`sluice_requests_total{gateway="test/gateway",route="a/rewrite",backend="test/service",code="200"} 1`,
		`route="a/live",rule="all",backend="test/service",code="400"} 1`, `code="200",grpc_status="5"} 1`,
		`sluice_requests_total{gateway="test/gateway",code="400"} 1`, `sluice_gateway_connections_total{gateway="test/gateway"} 8`,
		`sluice_backend_endpoints{backend="test/service",port="1",state="failing"} 2`,
	)
}

func TestStreamsAreRecorded(t *testing.T) {
	r, listener := &routes{}, listenOn(t, "127.0.0.1:0")
	rule := &config.Rule{Kind: "TCPRoute", Route: "a/db", Backends: []config.Backend{r.backend(1, addressOf(listener))}}
	g := startLogged(t, r, accesslog.Options{})
	snapshot := r.snapshot(config.Address{IP: g.address.Addr(), Port: g.address.Port()})
	snapshot.Ports[0].Protocol = config.TCP
	snapshot.Ports[0].Listeners = matcher.NewHosts(map[string]*config.Listener{"": {Name: "db", Streams: matcher.NewHosts(map[string]*config.Rule{"": rule})}})
	g.Apply(snapshot)

	downstream, upstream := g.dial(), must(listener.AcceptTCP())
	must(io.WriteString(upstream, "hello"))
	upstream.Close()
	must(io.ReadAll(downstream))
	downstream.Close()
	g.expectLines("protocol=TCP|listener=db|route=a/db|status=|response_bytes=5|reason=")
	listener.Close()
	if conn, err := net.Dial("tcp", g.address.String()); err == nil { // the reset may come first
		defer conn.Close()
	}
	g.expectLines("reason=cannot connect to the backend")
	g.expectSamples(`result="closed"} 1`, `result="unconnected"} 1`)
}

func TestTheLogCanKeepToErrorsAndShowQueries(t *testing.T) {
	r := &routes{}
	g := startLogged(t, r.prefix("/ok", config.Rule{Backends: []config.Backend{r.backend(1, named(t, "a"))}}), accesslog.Options{ErrorsOnly: true, Query: true})
	g.get("/ok")
	g.get("/nowhere?a=1")
	g.expectLines("path=/nowhere|query=a=1|status=404|reason=no route matches the request")
}

func TestALoggedRequestAllocatesNothing(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	log := must(accesslog.Open(os.DevNull, accesslog.Options{}))
	t.Cleanup(log.Close)
	g := startGateway(t, busyRoutes(listener), func(o *dataplane.Options) { o.AccessLog = log })
	expectNoAllocation(t, rawExchanges["GET"].roundTripper(t, g, listener))
}
