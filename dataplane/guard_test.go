package dataplane_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
	"sluice.dev/sluice/matcher/cow"
)

var (
	onlyElsewhere = &config.Guard{Name: "elsewhere", Allow: addressSet("192.0.2.0/24")}
	onlyLoopback  = &config.Guard{Name: "loopback", Allow: addressSet("127.0.0.0/8")}
)

func hourly(name string, burst int, key config.RateKey) *config.Guard {
	return &config.Guard{Name: name, RateLimits: []config.RateLimit{{Requests: 1, Per: time.Hour, Burst: burst, Key: key, Header: "X-Key"}}}
}

func TestAddressListsAddUp(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		w, r := newWitness(t, http1, nil), &routes{}
		r.toWitness("/allowed", w, config.Rule{Policy: guardedBy(onlyLoopback)})
		r.toWitness("/outside", w, config.Rule{Policy: guardedBy(onlyLoopback, onlyElsewhere)})
		r.toWitness("/denied", w, config.Rule{Policy: guardedBy(&config.Guard{Allow: onlyLoopback.Allow, Deny: addressSet("127.0.0.1/32")})})
		r.toWitness("/invalid", w, config.Rule{Policy: guardedBy(&config.Guard{Invalid: true})})
		g := d.startGuarded(t, r)
		g.wantGet(t, 403, "/outside", "X-Forwarded-For: 192.0.2.1")
		g.wantGet(t, 403, "/denied")
		g.wantGet(t, 500, "/invalid")
		g.wantGet(t, 404, "/unknown")
		w.sawNothing(t)
		g.wantGet(t, 200, "/allowed")
		g.guard(r, guardedBy(onlyElsewhere))
		g.wantGet(t, 403, "/allowed")
		g.wantGet(t, 403, "/unknown")
	})
}

func TestRateLimitsSpanLoopsAndSnapshots(t *testing.T) {
	w := newWitness(t, http1, nil)
	build := func() *routes {
		return new(routes).toWitness("/", w, config.Rule{Policy: guardedBy(hourly("a", 4, config.ByClient))})
	}
	g := http1.start(t, build(), func(o *dataplane.Options) { o.Workers = 2 })
	for range 4 {
		g.client = newClient(t)
		g.guard(build(), guardedBy(hourly("a", 4, config.ByClient))) // the same policy, which counts once
		g.wantGet(t, 200, "/")
	}
	if wait := g.wantGet(t, 429, "/").Get("Retry-After"); len(wait) != 4 || wait > "3600" {
		t.Errorf("Retry-After is %q", wait)
	}
}

func TestRateLimitByHeader(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		policy := guardedBy(hourly("all", 4, config.Together), hourly("key", 1, config.ByHeader))
		g := d.start(t, new(routes).toWitness("/", newWitness(t, http1, nil), config.Rule{Policy: policy}))
		g.wantGet(t, 200, "/", "X-Key: a")
		for range 5 { // these spend nothing of the shared limit
			g.wantGet(t, 429, "/", "x_key: a")
		}
		g.wantGet(t, 200, "/", "X-Key: b")
		g.wantGet(t, 200, "/")
		g.wantGet(t, 429, "/", "X-Key: new", "X-Key: a")
		g.wantGet(t, 200, "/", "X-Key: c")
		g.wantGet(t, 429, "/", "X-Key: d")
	})
}

func TestGuardsOnTCP(t *testing.T) {
	r := &routes{}
	g, echo := startGateway(t, r), r.backend(1, serveEcho(listenOn(t, "127.0.0.1:0")))
	echoes := func(guard *config.Guard) bool {
		g.applyGuarded(streamSnapshot(r, config.Address{IP: loopback, Port: g.address.Port()}, echo), guardedBy(guard))
		conn, err := net.Dial("tcp", g.address.String()) // a reset can come this early
		if err != nil {
			return false
		}
		defer conn.Close()
		return comesBack(conn, patience)
	}
	once := hourly("once", 1, config.ByClient)
	got := fmt.Sprint(echoes(onlyLoopback), echoes(onlyElsewhere), echoes(&config.Guard{Invalid: true}),
		echoes(&config.Guard{Basic: &config.BasicAuth{}}), echoes(once), echoes(once))
	if want := "true false false false true false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGuardsOnTLSRoutes(t *testing.T) {
	r := &routes{}
	g, echo := startGateway(t, r), []config.Backend{r.backend(1, serveEcho(listenOn(t, "127.0.0.1:0")))}
	rules := matcher.NewHosts(map[string]*config.Rule{"": {Backends: echo}, "locked.example": {Backends: echo, Policy: guardedBy(onlyElsewhere)}})
	listeners := matcher.NewHosts(map[string]*config.Listener{"": {Streams: rules, TLS: serverTLS("gateway")}})
	port := &config.Port{Address: config.Address{IP: loopback, Port: g.address.Port()}, Protocol: config.TLS, Listeners: listeners}
	g.applyGuarded(&config.Snapshot{Ports: []*config.Port{port}, Services: cow.From(r.services)}, nil)
	for name, want := range map[string]bool{"open.example": true, "locked.example": false, "LOCKED.example": false, "locked.example;x": false} {
		conn := tls.Client(g.dial(), &tls.Config{ServerName: name, InsecureSkipVerify: true})
		if got := comesBack(conn, patience); got != want {
			t.Errorf("%s: served is %v", name, got)
		}
	}
}

func comesBack(conn net.Conn, within time.Duration) bool {
	_ = conn.SetDeadline(time.Now().Add(within))
	_, _ = conn.Write([]byte("x"))
	n, _ := conn.Read(make([]byte, 1))
	return n == 1
}

func TestGuardsOnUDP(t *testing.T) {
	server := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer server.Close()
	go func() {
		for buffer := make([]byte, 1); ; {
			_, from, err := server.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = server.WriteTo(buffer, from)
		}
	}()
	r := &routes{}
	g, echo := startGateway(t, r), r.backend(1, addressFrom(server))
	dialUnder := func(guard *config.Guard) net.Conn {
		g.applyGuarded(streamSnapshot(r, config.Address{IP: loopback, Port: g.address.Port(), UDP: true}, echo), guardedBy(guard))
		conn := must(net.Dial("udp", g.address.String()))
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	const glance = 50 * time.Millisecond
	once := hourly("once", 1, config.ByClient)
	first := dialUnder(once)
	if !comesBack(first, patience) || comesBack(dialUnder(once), glance) || !comesBack(first, patience) {
		t.Error("want the first flow served, and no second")
	}
	if comesBack(dialUnder(onlyElsewhere), glance) || comesBack(first, glance) {
		t.Error("a client outside the list was served")
	}
}

func TestBodyLimit(t *testing.T) {
	const limit = 300 << 10 // enough to be spliced
	forEachVersion(t, func(t *testing.T, d dialect) {
		w, mirror, r := newWitness(t, d, nil), newWitness(t, d, nil), &routes{}
		mirrors := []config.Mirror{{Service: r.backend(1, mirror.address).Service, Numerator: 1, Denominator: 1}}
		r.toWitness("/", w, config.Rule{}).toWitness("/mirrored", w, config.Rule{Filters: config.Filters{Mirrors: mirrors}})
		r.toWitness("/any", w, config.Rule{Policy: &config.Policy{Limits: config.ExchangeLimits{BodyBytes: config.NoLimit}}})
		g := d.start(t, d.spokenBy(r)).guard(r, &config.Policy{Limits: config.ExchangeLimits{BodyBytes: limit}})
		most := strings.Repeat("x", limit)
		g.wantStatus(t, 413, g.requestFor("POST", "/", strings.NewReader(most+"x")))
		g.wantStatus(t, 413, g.requestFor("POST", "/", unsized(most+"x")))
		g.wantStatus(t, 413, g.requestFor("POST", "/mirrored", unsized(most+"x")))
		g.wantStatus(t, 200, g.requestFor("POST", "/", unsized(most)))
		g.wantStatus(t, 200, g.requestFor("POST", "/", strings.NewReader(most)))
		g.wantStatus(t, 200, g.requestFor("POST", "/any", unsized(most+most)))
		if got := fmt.Sprint(len(w.next(t).body), len(w.next(t).body), len(w.next(t).body)); got != fmt.Sprint(limit, limit, 2*limit) {
			t.Errorf("the backend got whole bodies of %s bytes", got)
		}
		mirror.sawNothing(t)
	})
}

// firstStatus sends text, and returns the status of the first response, even an interim one.
func (g *gateway) firstStatus(text string) string {
	conn := g.dial()
	must(io.WriteString(conn, text))
	return strings.Fields(must(bufio.NewReader(conn).ReadString('\n')))[1]
}

func TestBodyLimitComesBeforeContinueAndSparesWebSockets(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	r := everythingTo(addressOf(listener))
	g := startGateway(t, r).guard(r, &config.Policy{Limits: config.ExchangeLimits{BodyBytes: 1}})
	if got := g.firstStatus("PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"); got != "413" {
		t.Errorf("got %s", got)
	}
	openTunnel.then(client.sends("more than a byte"), backend.gets("more than a byte")).play(t, g, listener, 0)
}

func TestAPolicysTimeouts(t *testing.T) {
	listener, r := listenOn(t, "127.0.0.1:0"), &routes{}
	silent := r.backend(1, addressOf(listenOn(t, "127.0.0.1:0")))
	shy := r.backend(1, addressOf(listenOn(t, "127.0.0.1:0")))
	r.services[shy.Service].TLS = &config.BackendTLS{ServerName: "backend"}
	for path, rule := range map[string]struct {
		backend config.Backend
		limits  config.ExchangeLimits
	}{
		"/silent": {silent, config.ExchangeLimits{SilenceTimeout: time.Millisecond}},
		"/shy":    {shy, config.ExchangeLimits{ConnectTimeout: time.Millisecond}},
		"/":       {r.backend(1, addressOf(listener)), config.ExchangeLimits{TunnelTimeout: 200 * time.Millisecond}},
	} {
		r.prefix(path, config.Rule{Backends: []config.Backend{rule.backend}, Policy: &config.Policy{Limits: rule.limits}})
	}
	g := startGateway(t, r, func(o *dataplane.Options) { o.Limits.ConnectTimeout = time.Hour })
	g.wantGet(t, 504, "/silent")
	g.wantGet(t, 504, "/shy")
	openTunnel.then(client.isDropped()).play(t, g, listener, 0)
}

func TestGuardsAllocateNothingForAKnownClient(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	r := everythingTo(addressOf(listener))
	guard := basicGuard()
	guard.Allow = onlyLoopback.Allow
	guard.RateLimits = slices.Concat(hourly("", 1e6, config.ByClient).RateLimits, hourly("", 1e6, config.ByHeader).RateLimits)
	g := startGateway(t, r).guard(r, guardedBy(guard))
	exchange := rawExchange{
		request:  "GET /A%20b;c HTTP/1.1\r\nHost: a\r\nX-Key: k\r\n" + basicField("ann", "secret") + "\r\n\r\n",
		response: "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
	}
	expectNoAllocation(t, exchange.roundTripper(t, g, listener))
}

func TestGRPCClientsAreToldWhyTheyAreRefused(t *testing.T) {
	w, r := newWitness(t, h2c, nil), &routes{}
	redirects := newWitness(t, http1, http.RedirectHandler("/login", http.StatusFound).ServeHTTP)
	cases := map[string]*config.Guard{
		"/7": onlyElsewhere, "/16": basicGuard(), "/8": hourly("once", 1, config.Together), "/16/external": {External: r.authServer(redirects)},
	}
	for path, guard := range cases {
		r.toWitness(path, w, config.Rule{GRPC: true, Policy: guardedBy(guard)})
	}
	g := h2c.startGuarded(t, r)
	g.wantGet(t, 200, "/8")
	for path := range cases {
		header, _ := g.wantStatus(t, 200, g.requestFor("POST", path, unsized("\x00\x00\x00\x00\x00"), "Content-Type: application/grpc"))
		wantFields(t, header, "Grpc-Status: "+strings.Split(path, "/")[1])
	}
}
