package dataplane_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

const (
	proxyV1 = "PROXY TCP4 192.0.2.1 198.51.100.1 40000 443|"
	proxyV2 = "||\x00|QUIT\n"
	// v2Addresses are those of proxyV1.
	v2Addresses = "\xc0\x00\x02\x01\xc6\x33\x64\x01\x9c\x40\x01\xbb"
)

// behindBalancer wants a PROXY header from the tests' own address.
func behindBalancer() *config.PortPolicy {
	policy := trusting("127.0.0.1/32", "10.0.0.0/8")
	policy.ProxyProtocol = true
	return policy
}

func TestAPROXYHeaderNamesTheClient(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := http1.startUnder(t, behindBalancer(), everythingTo(addressOf(listener)))
	only := func(ip string) step { return toldOf(ip, ip, "http", "a") }
	for name, c := range map[string]struct {
		header string
		told   step
	}{
		"v1":              {proxyV1, only("192.0.2.1")},
		"v1 over IPv6":    {"PROXY TCP6 2001:db8::1 ::1 1 2|", only("2001:db8::1")},
		"v1, mapped":      {"PROXY TCP6 ::ffff:192.0.2.1 ::1 1 2|", only("192.0.2.1")},
		"v1, UNKNOWN":     {"PROXY UNKNOWN|", only("127.0.0.1")},
		"v2":              {proxyV2 + "\x21\x11\x00\x0c" + v2Addresses, only("192.0.2.1")},
		"v2 with a TLV":   {proxyV2 + "\x21\x11\x00\x12" + v2Addresses + "\xea\x00\x03\x01ab", only("192.0.2.1")},
		"v2, LOCAL":       {proxyV2 + "\x20\x00\x00\x00", only("127.0.0.1")},
		"v2, LOCAL, full": {proxyV2 + "\x20\x11\x00\x0c" + v2Addresses, only("127.0.0.1")},
		"a trusted proxy": {"PROXY TCP4 10.0.0.1 10.0.0.2 1 2|", toldOf("203.0.113.1", "203.0.113.1, 10.0.0.1", "http", "a")},
	} {
		t.Run(name, func(t *testing.T) {
			const request = "GET / HTTP/1.1|Host: a|X-Forwarded-For: 203.0.113.1||"
			s := script{client.sends(c.header + request), c.told}.then(plainResponse...).then(client.sends(request), c.told)
			s = s.then(plainResponse...)
			for cut := everyByte; cut <= len(expand(c.header)); cut++ {
				s.play(t, g, listener, cut)
			}
		})
	}
}

func TestATrustedPeerMustSendOneGoodPROXYHeader(t *testing.T) {
	g := http1.startUnder(t, behindBalancer(), everythingTo(named(t, "ok")))
	for sent, reason := range map[string]string{
		"GET / HTTP/1.1|Host: a||":                 "header is required",
		"POST / HTTP/1.1|Host: a||":                "header is required",
		"PROXY TCP4 192.0.2.1|":                    "malformed",
		"PROXY TCP4 192.0.2.1 192.0.2.2 1 65536|":  "malformed",
		"PROXY " + strings.Repeat("x", 101):        "oversized",
		proxyV2 + "\x21\x11\x10\x01":               "oversized",
		proxyV2 + "\x21\x11\x00\x04abcd":           "malformed",
		proxyV2 + "\x31\x11\x00\x0c" + v2Addresses: "malformed",
	} {
		script{client.sends(sent), answered(http.StatusBadRequest, reason), client.seesEOF()}.play(t, g, nil, 0)
	}
	script{client.sends(proxyV1 + proxyV1 + "GET / HTTP/1.1|Host: a||"), client.seesEOF()}.play(t, g, nil, 0)
}

func TestOtherPeersAreServedAsThemselves(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	policy := trusting("10.0.0.0/8")
	policy.ProxyProtocol = true
	g := http1.startUnder(t, policy, everythingTo(addressOf(listener)))
	script{client.sends(proxyV1 + "GET / HTTP/1.1|Host: a||"), client.seesEOF(), client.closes()}.then(oneMore...).play(t, g, listener, 0)
}

// announced sends a header in the same packet as the first bytes.
type announced struct {
	*net.TCPConn
	header string
}

func (a *announced) Write(p []byte) (int, error) {
	header := expand(a.header)
	a.header = ""
	n, err := a.TCPConn.Write(append([]byte(header), p...))
	return max(n-len(header), 0), err
}

func TestAPROXYHeaderGoesBeforeAnyVersionOfHTTP(t *testing.T) {
	for _, front := range dialects {
		g := front.startUnder(t, behindBalancer(), http1.routesTo(t, tellRealIP))
		g.client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
			return &announced{g.dial(), proxyV1}, nil
		}
		if _, got := g.get("/"); got != "192.0.2.1" {
			t.Errorf("%s: the client is %q", front.name, got)
		}
	}
}

func TestAPROXYHeaderIsTakenOffStreams(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	r := &routes{}
	g, raw := startGateway(t, r), r.backend(1, addressOf(listener))
	g.applyPortPolicy(streamSnapshot(r, g.ownAddress(), raw), behindBalancer())
	script{client.sends(proxyV1 + "a"), client.halfCloses(), backend.gets("a"), backend.seesEOF()}.runOn(t, g, listener)
	script{client.sends(proxyV1), backend.sends("first"), client.gets("first")}.play(t, g, listener, 0)
	script{client.sends("a"), client.seesEOF()}.play(t, g, listener, 0)

	secured := tls.NewListener(listenOn(t, "127.0.0.1:0"), &tls.Config{Certificates: serverTLS("through").Certificates})
	passthrough := streamSnapshot(r, g.ownAddress(), r.backend(1, serveEcho(secured)))
	passthrough.Ports[0].Protocol = config.TLS
	g.applyPortPolicy(passthrough, behindBalancer())
	expectEcho(t, tls.Client(&announced{g.dial(), proxyV1}, &tls.Config{ServerName: "through", RootCAs: trusted.pool}), 100_000)
}

func TestAPROXYHeaderChoosesNoPort(t *testing.T) {
	r, other := everythingTo(named(t, "ok")), unusedAddress(t)
	g := startGateway(t, r)
	snapshot := r.snapshot(g.ownAddress())
	snapshot.Ports = append(snapshot.Ports, (&routes{}).snapshot(config.BoundAt(other, false)).Ports...)
	g.applyPortPolicy(snapshot, behindBalancer())
	header := fmt.Sprintf("PROXY TCP4 192.0.2.1 127.0.0.1 1 %d|", other.Port())
	if got := statusOver(&announced{g.dial(), header}, "a"); got != http.StatusOK {
		t.Errorf("got %d", got)
	}
}

func TestConnectionsDrainWhenTheirPeerChangesStanding(t *testing.T) {
	r := everythingTo(named(t, "ok"))
	g := startGateway(t, r)
	for name, c := range map[string]struct {
		before, after *config.PortPolicy
		header        string
		drained       bool
	}{
		"nothing that matters": {behindBalancer(), behindBalancer(), proxyV1, false},
		"no longer trusted":    {behindBalancer(), nil, proxyV1, true},
		"now a balancer":       {nil, behindBalancer(), "", true},
	} {
		conn := &announced{g.applyPortPolicy(r.snapshot(g.ownAddress()), c.before).dial(), c.header}
		if statusOver(conn, "a") != http.StatusOK {
			t.Fatalf("%s: not served", name)
		}
		g.applyPortPolicy(r.snapshot(g.ownAddress()), c.after)
		if got := isLastResponse(t, conn, "GET / HTTP/1.1|Host: a||"); got != c.drained {
			t.Errorf("%s: drained is %v", name, got)
		}
	}
}

func TestADrainFinishesAPROXYHeaderThatHasBegun(t *testing.T) {
	g := http1.startUnder(t, behindBalancer(), everythingTo(named(t, "ok")))
	silent, begun := g.dial(), g.dial()
	_, _ = io.WriteString(begun, proxyV1[:9])
	g.Quiesce()
	startShutdown(t, g.Engine)
	start := time.Now()
	if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || time.Since(start) >= config.DefaultLimits().HandshakeTimeout/2 {
		t.Errorf("a silent balancer got %v after %v", err, time.Since(start))
	}
	if !isLastResponse(t, begun, proxyV1[9:]+"GET / HTTP/1.1|Host: a||") {
		t.Error("the connection was kept")
	}
}
