package dataplane_test

import (
	"bufio"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

func fastPathIn(sandbox *bpftest.Sandbox) option {
	return func(o *dataplane.Options) { o.FastPath, o.Cgroup = true, sandbox.Cgroup }
}

func startFastGateway(t *testing.T, sandbox *bpftest.Sandbox, r *routes, more ...option) *gateway {
	sandbox.FastPath(t).Close() // says why, if this kernel cannot have one
	g := startGateway(t, r, append([]option{workers(2), steered, fastPathIn(sandbox)}, more...)...)
	if !g.stats().FastPath {
		t.Fatal("the fast path is off")
	}
	return g
}

// redirected returns how many bytes from backends take the fast path during f.
func (g *gateway) redirected(f func()) uint64 {
	before := g.stats().FromBackends
	f()
	return g.stats().FromBackends - before
}

// takesFastPath sends a request that is larger than all of a probe's.
func (g *gateway) takesFastPath() bool {
	before := g.stats().ToBackends
	request := must(http.NewRequest(http.MethodGet, g.url("/2000"), nil))
	request.Header.Set("Padding", rand.Text()+strings.Repeat("x", 4000))
	if status, _ := fetch(g.t, g.client, request); status != http.StatusOK {
		g.t.Fatalf("status %d", status)
	}
	return g.stats().ToBackends-before > 2000
}

// awaitFastPath allows for several probes, which a slow machine can make late, and
// leaves the processor to them.
func (g *gateway) awaitFastPath() {
	g.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !g.takesFastPath(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.t.Fatal("no request takes the fast path")
		}
	}
}

func TestFastPathCarriesEveryByte(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		pod := sandbox.NewPeer(t)
		for _, ip := range []netip.Addr{pod.IPv4, pod.IPv6} {
			address := serveHTTP(t, pod.Listen(t, "tcp", netip.AddrPortFrom(ip, 0).String()), noiseBackend)
			g := startFastGateway(t, sandbox, everythingTo(address))
			g.awaitFastPath()
			if n := g.redirected(func() { g.transfer(100, 15) }); n < 100_000 {
				t.Errorf("only %d bytes of small responses were redirected", n)
			}
			g.transfer(30, 22)
			g.transfer(100, 4) // enough small responses for the rule to stop counting as bulky
			g.awaitFastPath()
		}
	})
}

func TestFastPathIsNotForBodiesOrBulk(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		g := startFastGateway(t, sandbox, everythingTo(serveHTTP(t, listenOn(t, "127.0.0.1:0"), noiseBackend)))
		g.awaitFastPath()
		post := must(http.NewRequest(http.MethodPost, g.url("/"), strings.NewReader("body")))
		if n := g.redirected(func() { fetch(t, g.client, post) }); n != 0 {
			t.Errorf("a request with a body had %d bytes redirected", n)
		}
		large := must(http.NewRequest(http.MethodGet, g.url("/2"), nil))
		large.Header.Set("Padding", strings.Repeat("x", 50_000))
		status := 0
		if n := g.redirected(func() { status, _ = fetch(t, g.client, large) }); n != 0 || status != http.StatusOK {
			t.Errorf("a large head got %d, with %d bytes redirected", status, n)
		}
		g.get("/1000000")
		if n := g.redirected(func() { g.get("/1000000") }); n != 0 {
			t.Errorf("a second large response had %d bytes redirected", n)
		}
	})
}

// serveBySplice forwards with io.Copy, which splices and so cannot see redirected bytes.
func serveBySplice(listener net.Listener, to netip.AddrPort, accepted *atomic.Int32) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		accepted.Add(1)
		next := must(net.Dial("tcp", to.String()))
		for _, pair := range [][2]net.Conn{{conn, next}, {next, conn}} {
			go func() {
				_, _ = io.Copy(pair[0], pair[1])
				pair[0].Close()
			}()
		}
	}
}

func TestAServerThatSplicesDoesNotInheritAProof(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		first := &http.Server{Handler: http.HandlerFunc(noiseBackend)}
		listener := listenOn(t, "127.0.0.1:9000")
		go func() { _ = first.Serve(listener) }()
		g := startFastGateway(t, sandbox, everythingTo(addressOf(listener)))
		g.awaitFastPath()
		first.Close()

		var accepted atomic.Int32
		go serveBySplice(listenOn(t, "127.0.0.1:9000"), named(t, "behind"), &accepted)
		// The connection that finds the new server, a plain one, and the probe's two.
		served := func() bool { return g.tally(1)["behind"] == 1 || t.Failed() }
		n := g.redirected(func() {
			eventually(t, "the new server is probed", func() bool { return served() && accepted.Load() >= 4 })
			for end := time.Now().Add(1500 * time.Millisecond); time.Now().Before(end) && served(); { // past the probe's timeout
				time.Sleep(50 * time.Millisecond)
			}
		})
		if got := g.stats(); n != 0 || len(got.Requests) != 1 || accepted.Load() > 6 { // with one more probe, at most
			t.Errorf("%d bytes redirected over %d connections: %+v", n, accepted.Load(), got)
		}
	})
}

func TestOnlyPossiblyLocalEndpointsAreProbedAndOnlyOnce(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		var probes [2]atomic.Int32
		r := &routes{}
		for i, path := range []string{"/", "/2"} {
			listener := listenOn(t, "127.0.0.1:0")
			server := &http.Server{DisableGeneralOptionsHandler: true, Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if request.RequestURI == "*" && request.UserAgent() == "sluice-fast-path-probe" {
					probes[i].Add(1)
					return
				}
				noiseBackend(w, request)
			})}
			go func() { _ = server.Serve(listener) }()
			defer server.Close()
			b := r.backend(1, addressOf(listener))
			r.services[b.Service].Endpoints[0].Locality = []config.Locality{config.ThisNode, config.OtherNode}[i]
			r.prefix(path, config.Rule{Backends: []config.Backend{b}})
		}
		g := startFastGateway(t, sandbox, r)
		g.get("/2")
		g.awaitFastPath()
		proof := probes[0].Load()
		g.transfer(20, 10)
		if n := g.redirected(func() { g.get("/2") }); n != 0 || proof == 0 || probes[0].Load() != proof || probes[1].Load() != 0 {
			t.Errorf("%d and %d probes, and %d bytes redirected from another node", probes[0].Load(), probes[1].Load(), n)
		}
	})
}

func TestARequestOnTheFastPathAllocatesNothing(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		listener := listenOn(t, "127.0.0.1:0")
		response := []byte(expand("HTTP/1.1 200 OK|Content-Length: 2000||") + strings.Repeat("x", 2000))
		go serveCanned(listener, response)
		g := startFastGateway(t, sandbox, everythingTo(addressOf(listener)))
		g.awaitFastPath()
		conn, request, buffer := g.dial(), []byte(expand("GET / HTTP/1.1|Host: a||")), make([]byte, len(response))
		n := g.redirected(func() {
			expectNoAllocation(t, func() {
				must(conn.Write(request))
				must(io.ReadFull(conn, buffer))
			})
		})
		if want := uint64(batches * batch * len(response)); n != want {
			t.Errorf("%d bytes redirected, want %d", n, want)
		}
	})
}

// serveCanned answers each head without allocating.
func serveCanned(listener net.Listener, response []byte) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				if len(lines.Bytes()) == 0 {
					_, _ = conn.Write(response)
				}
			}
		}()
	}
}

func TestFastPathToH2C(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		g := startFastGateway(t, sandbox, h2c.routesTo(t, noiseBackend))
		g.awaitFastPath()
		g.upload(20_000, "")
		g.transfer(50, 14)
		if n := g.stats().ToBackends; n < 200_000 {
			t.Errorf("only %d bytes were redirected", n)
		}
		g.upload(100, strings.Repeat("x", 65_000)) // a block that no window could take
		g.transfer(20, 21)
	})
}

// upload sends a body of unknown length.
func (g *gateway) upload(size int, trailer string) {
	request := must(http.NewRequest(http.MethodPost, g.url("/"), noise(size)))
	request.Trailer = http.Header{"Long": {trailer}}
	if _, got := fetch(g.t, g.client, request); got != digest(noise(size)) {
		g.t.Errorf("an upload arrived as %s", got)
	}
}

func TestFastPathIsLeftByBulkOverH2C(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		g := startFastGateway(t, sandbox, h2c.routesTo(t, noiseBackend), workers(1))
		g.awaitFastPath()
		g.upload(5_000_000, "")
		if n := g.stats().ToBackends; n > 4_000_000 {
			t.Errorf("%d bytes were redirected", n)
		}
	})
}

func TestAFullFastPathKeepsItsConnections(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		arrived, dismissed := make(chan struct{}), make(chan struct{})
		g := startFastGateway(t, sandbox, http1.routesTo(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/0" {
				arrived <- struct{}{}
				<-dismissed
			}
			noiseBackend(w, r)
		}), workers(1))
		g.awaitFastPath()
		defer g.FillFastPath()()
		var held sync.WaitGroup
		for range 2 { // the second finds no idle connection, and no slot for a new one
			held.Go(func() { g.get("/0") })
			<-arrived
		}
		close(dismissed)
		held.Wait()
		if !g.takesFastPath() {
			t.Error("the connection that has a slot is no longer used")
		}
	})
}

func TestAFullFastPathFallsBackAndRecovers(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		g := startFastGateway(t, sandbox, http1.routesTo(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Connection", "close") // so that each request dials
			noiseBackend(w, r)
		}))
		g.awaitFastPath()
		g.Quiesce()
		release := g.FillFastPath()
		if n := g.redirected(func() { g.transfer(2, 10) }); n != 0 {
			t.Errorf("%d bytes were redirected", n)
		}
		release()
		g.awaitFastPath()
	})
}
