package dataplane_test

import (
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

func TestAPortHasItsOwnHeadLimits(t *testing.T) {
	small := func(o *dataplane.Options) { o.Limits.HeadBytes = 1000 }
	for _, front := range []dialect{http1, h2} {
		g := front.startUnder(t, &config.PortPolicy{HeadBytes: 3000, HeadFields: 8}, everythingTo(named(t, "ok")), small)
		for want, values := range map[string][]string{
			"ok":                                  {strings.Repeat("x", 2000)},
			"header field count limit exceeded\n": strings.Fields("a b c d e f g h i"),
		} {
			request := must(http.NewRequest(http.MethodGet, g.url("/"), nil))
			request.Header["A"] = values
			if _, got := fetch(t, g.client, request); got != want {
				t.Errorf("%s: got %q, want %q", front.name, got, want)
			}
		}
	}
	g := http1.startUnder(t, &config.PortPolicy{HeadBytes: 300}, everythingTo(named(t, "ok")))
	script{client.sends("GET /" + strings.Repeat("x", 300)), answered(431, "head size limit")}.play(t, g, nil, 0)
	p := g.dialFrames(t)
	p.request(1, "GET", true, "a", strings.Repeat("x", 300))
	p.expect("HEADERS 1 431")
}

func TestAPortHasItsOwnStreamLimit(t *testing.T) {
	p := http1.startUnder(t, &config.PortPolicy{Streams: 1}, everythingTo(addressOf(listenOn(t, "127.0.0.1:0")))).dialFrames(t)
	p.request(1, "GET", true)
	p.request(3, "GET", true)
	p.expect("RST 3 REFUSED_STREAM")
}

// Each script would outlast the test's patience under the engine's own limits.
func TestAPortHasItsOwnTimeouts(t *testing.T) {
	const brief = 100 * time.Millisecond
	slow := func(o *dataplane.Options) { o.Limits.HandshakeTimeout = time.Hour }
	balanced := behindBalancer()
	balanced.HandshakeTimeout = brief
	for name, c := range map[string]struct {
		front  dialect
		policy *config.PortPolicy
		script script
	}{
		"handshake":    {https1, &config.PortPolicy{HandshakeTimeout: brief}, script{client.isDropped()}},
		"PROXY header": {http1, balanced, script{client.sends("PROXY TCP4"), client.isDropped()}},
		"first head":   {http1, &config.PortPolicy{HeadTimeout: brief}, script{client.isDropped()}},
		"idle": {http1, &config.PortPolicy{IdleTimeout: brief},
			script{client.sends("GET / HTTP/1.1|Host: a||"), answered(200, "ok"), client.seesEOF()}},
	} {
		t.Run(name, func(t *testing.T) {
			c.script.play(t, c.front.startUnder(t, c.policy, everythingTo(named(t, "ok")), slow), nil, 0)
		})
	}
	p := http1.startUnder(t, &config.PortPolicy{IdleTimeout: brief}, everythingTo(named(t, "ok"))).dialFrames(t)
	p.request(1, "GET", true)
	p.skipTo("GOAWAY 1 NO_ERROR")
}

func TestAPortHasItsOwnUDPTimeout(t *testing.T) {
	r := &routes{}
	g, b := startGateway(t, r), r.backend(1, serveDatagrams(t, "a"))
	g.applyPortPolicy(streamSnapshot(r, config.BoundAt(g.address, true), b), &config.PortPolicy{UDPTimeout: 20 * time.Millisecond})
	conn := must(net.Dial("udp", g.address.String()))
	defer conn.Close()
	flows := map[string]bool{}
	eventually(t, "a silent flow has ended", func() bool {
		time.Sleep(60 * time.Millisecond)
		if answer := ask(conn, "x"); answer[0] == "a" {
			flows[answer[1]] = true
		}
		return len(flows) > 1
	})
}

func TestNewLimitsAskClientsToReconnect(t *testing.T) {
	r := everythingTo(named(t, "ok"))
	g := startGateway(t, r)
	conn := g.dial()
	statusOver(conn, "a")
	g.applyPortPolicy(r.snapshot(g.ownAddress()), &config.PortPolicy{Connections: 1})
	if isLastResponse(t, conn, "GET / HTTP/1.1|Host: a||") {
		t.Fatal("a connection was ended though its own limits are the same")
	}
	g.applyPortPolicy(r.snapshot(g.ownAddress()), &config.PortPolicy{HeadBytes: 300})
	if !isLastResponse(t, conn, "GET / HTTP/1.1|Host: a||") {
		t.Error("a connection kept its old limits")
	}
}

func TestAPortsConnectionsAreCountedOverLoopsAddressesAndSnapshots(t *testing.T) {
	r := everythingTo(named(t, "ok"))
	g := startGateway(t, r, workers(2))
	twin, neighbour := *g, *g
	twin.address = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), g.address.Port())
	neighbour.address = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.3"), g.address.Port())
	limit := func(n int) {
		snapshot := r.snapshot(g.ownAddress(), twin.ownAddress(), neighbour.ownAddress())
		snapshot.Ports[2].Gateway = "test/neighbour"
		g.applyPortPolicy(snapshot, &config.PortPolicy{Connections: n})
	}
	served := func(g *gateway) net.Conn {
		t.Helper()
		conn := g.dial()
		if got := statusOver(conn, "a"); got != http.StatusOK {
			t.Fatalf("got %d under the limit", got)
		}
		return conn
	}
	refused := script{answered(http.StatusServiceUnavailable, "port's connection limit"), client.seesEOF()}

	first := served(g) // before there is any limit
	limit(3)
	runtime.GC()
	served(&twin)
	served(g)
	refused.play(t, &twin, nil, 0)
	served(&neighbour)
	limit(3)
	refused.play(t, g, nil, 0)

	statusOver(g.dial(), "a") // one that was refused and stays open takes no place
	first.Close()
	eventually(t, "the first has closed", func() bool { return g.stats().Connections == 4 })
	served(&twin)
	refused.play(t, g, nil, 0)
}
