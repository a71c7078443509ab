package dataplane_test

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
	"sluice.dev/sluice/matcher/cow"
)

func TestMain(m *testing.M) {
	if arguments := os.Getenv(successorVariable); arguments != "" {
		runSuccessor(arguments)
		return
	}
	goleak.VerifyTestMain(m)
}

// patience is how long a test waits for what must happen.
const patience = 20 * time.Second

var loopback = netip.MustParseAddr("127.0.0.1")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func listenOn(t testing.TB, address string) *net.TCPListener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.(*net.TCPListener)
}

func addressOf(listener net.Listener) netip.AddrPort {
	return netip.MustParseAddrPort(listener.Addr().String())
}

// unusedAddress returns a loopback address at which nothing listens.
func unusedAddress(t testing.TB) netip.AddrPort {
	listener := listenOn(t, "127.0.0.1:0")
	defer listener.Close()
	return addressOf(listener)
}

// serveHTTP runs a net/http backend.
func serveHTTP(t testing.TB, listener net.Listener, handler http.HandlerFunc) netip.AddrPort {
	server := &http.Server{Handler: handler, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return addressOf(listener)
}

// named runs a backend that answers with its name.
func named(t testing.TB, name string) netip.AddrPort {
	return serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, name) })
}

// routes is a snapshot in the making.
type routes struct {
	entries     []matcher.Entry[*config.Rule]
	services    map[config.ServiceKey]*config.Service
	tls         *config.ServerTLS // makes it HTTPS
	certificate *tls.Certificate  // for backends
}

// backend adds a Service and returns a reference to it.
func (r *routes) backend(weight uint32, endpoints ...netip.AddrPort) config.Backend {
	service := &config.Service{}
	for _, address := range endpoints {
		service.Endpoints = append(service.Endpoints, config.Endpoint{Address: address})
	}
	if r.services == nil {
		r.services = map[config.ServiceKey]*config.Service{}
	}
	key := config.NewServiceKey("test", "service", uint16(len(r.services)))
	r.services[key] = service
	return config.Backend{Weight: weight, Service: key}
}

func (r *routes) prefix(path string, rule config.Rule) *routes {
	r.entries = append(r.entries, matcher.Entry[*config.Rule]{Match: matcher.Match{Path: path}, Value: &rule})
	return r
}

// everythingTo sends every request to one Service.
func everythingTo(endpoints ...netip.AddrPort) *routes {
	r := &routes{}
	return r.prefix("/", config.Rule{Backends: []config.Backend{r.backend(1, endpoints...)}})
}

func (r *routes) snapshot(addresses ...config.Address) *config.Snapshot {
	router := matcher.NewRouter(map[string]*matcher.Table[*config.Rule]{"": must(matcher.Compile(r.entries))})
	snapshot := &config.Snapshot{Services: cow.From(r.services)}
	for _, address := range addresses {
		listeners := matcher.NewHosts(map[string]*config.Listener{"": {Name: "http", Routes: router, TLS: r.tls}})
		port := &config.Port{Address: address, Gateway: "test/gateway", Listeners: listeners, BackendCertificate: r.certificate}
		if r.tls != nil {
			port.Protocol = config.TLS
		}
		snapshot.Ports = append(snapshot.Ports, port)
	}
	return snapshot
}

// gateway is a running engine with one port.
type gateway struct {
	*dataplane.Engine
	t       testing.TB
	address netip.AddrPort
	scheme  string
	client  *http.Client
}

type option func(*dataplane.Options)

// startEngine keeps off eBPF unless an option says otherwise, which only a test
// in a sandbox may.
func startEngine(t testing.TB, options ...option) *dataplane.Engine {
	t.Helper()
	o := dataplane.Options{Workers: 1, NoSteering: true, Limits: config.DefaultLimits(), Log: slog.New(slog.DiscardHandler)}
	for _, change := range options {
		change(&o)
	}
	engine, err := dataplane.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		_ = engine.Shutdown(now) // cutting what the test left open is the point
	})
	return engine
}

func startGateway(t testing.TB, r *routes, options ...option) *gateway {
	t.Helper()
	g := &gateway{Engine: startEngine(t, options...), t: t, scheme: "http", client: newClient(t)}
	eventually(t, "the gateway has a port", func() bool {
		g.address = unusedAddress(t)
		g.apply(r)
		return len(g.Unavailable()) == 0
	})
	return g
}

func newClient(t testing.TB) *http.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	keep := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, Timeout: patience, CheckRedirect: keep}
}

func (g *gateway) apply(r *routes) {
	g.Apply(r.snapshot(config.Address{IP: g.address.Addr(), Port: g.address.Port()}))
}

func (g *gateway) url(path string) string { return g.scheme + "://" + g.address.String() + path }

func (g *gateway) stats() dataplane.Stats { return must(g.Stats()) }

func (g *gateway) get(path string) (int, string) {
	g.t.Helper()
	return fetch(g.t, g.client, must(http.NewRequest(http.MethodGet, g.url(path), nil)))
}

// fetch returns a response's status and body. It may run on any goroutine.
func fetch(t testing.TB, client *http.Client, request *http.Request) (int, string) {
	t.Helper()
	response, err := client.Do(request)
	if err != nil {
		t.Errorf("%s: %v", request.URL, err)
		return 0, ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Errorf("%s: %v", request.URL, err)
	}
	return response.StatusCode, string(body)
}

func (g *gateway) dial() *net.TCPConn {
	g.t.Helper()
	conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(g.address))
	if err != nil {
		g.t.Fatal(err)
	}
	_ = conn.SetDeadline(time.Now().Add(patience))
	g.t.Cleanup(func() { conn.Close() })
	return conn
}
