package dataplane_test

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// applyListeners serves a TLS port. A listener without Streams gets r's routes.
func (g *gateway) applyListeners(r *routes, listeners map[string]*config.Listener) {
	snapshot := r.snapshot(config.Address{IP: g.address.Addr(), Port: g.address.Port()})
	port := snapshot.Ports[0]
	plain, _ := port.Listeners.Lookup("")
	for _, listener := range listeners {
		if listener.Streams == nil && listener.Routes == nil {
			listener.Routes = plain.Routes
		}
	}
	port.Protocol, port.Listeners = config.TLS, matcher.NewHosts(listeners)
	g.Apply(snapshot)
}

func (g *gateway) dialTLS(name string, change ...func(*tls.Config)) *tls.Conn {
	c := &tls.Config{ServerName: name, RootCAs: trusted.pool}
	for _, f := range change {
		f(c)
	}
	return tls.Client(g.dial(), c)
}

// statusOver sends a request, and returns 0 if no response comes.
func statusOver(conn net.Conn, host string) int {
	fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s\r\n\r\n", host)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	must(io.ReadAll(response.Body))
	return response.StatusCode
}

func TestSNIChoosesTheListenerAndHostMustAgree(t *testing.T) {
	r := everythingTo(named(t, "ok"))
	g := startGateway(t, r)
	g.applyListeners(r, map[string]*config.Listener{
		"a.test": {TLS: serverTLS("a.test")}, "*.test": {TLS: serverTLS("*.test")}, "broken.test": {TLS: &config.ServerTLS{}},
	})
	for _, c := range []struct {
		name, host string
		want       int
	}{
		{"a.test", "a.test:443", 200}, {"A.Test", "a.test.", 200}, {"b.test", "c.test", 200},
		{"a.test", "b.test", 421}, {"b.test", "a.test", 421}, {"b.test", "broken.test", 421}, {"a.test", "elsewhere", 404},
		{"broken.test", "broken.test", 0}, {"elsewhere", "a.test", 0},
	} {
		if got := statusOver(g.dialTLS(c.name), c.host); got != c.want {
			t.Errorf("SNI %s, Host %s: got %d, want %d", c.name, c.host, got, c.want)
		}
	}
	if got := statusOver(g.dial(), "a.test"); got != 0 {
		t.Errorf("cleartext got %d", got)
	}
}

func TestRenewalKeepsConnectionsAndSessions(t *testing.T) {
	r := everythingTo(named(t, "ok"))
	g := startGateway(t, r, workers(2))
	g.applyListeners(r, map[string]*config.Listener{"": {TLS: serverTLS("a")}})
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		cache := tls.NewLRUClientSessionCache(1)
		resuming := func(c *tls.Config) { c.MaxVersion, c.ClientSessionCache = version, cache }
		open := g.dialTLS("a", resuming)
		statusOver(open, "a")
		renewed := serverTLS("a")
		g.applyListeners(r, map[string]*config.Listener{"": {TLS: renewed}})
		g.Quiesce()
		fresh, resumed := g.dialTLS("a"), g.dialTLS("a", resuming)
		for _, conn := range []*tls.Conn{open, open, fresh, resumed} {
			if got := statusOver(conn, "a"); got != http.StatusOK {
				t.Fatalf("got %d", got)
			}
		}
		if !fresh.ConnectionState().PeerCertificates[0].Equal(renewed.Certificates[0].Leaf) || !resumed.ConnectionState().DidResume {
			t.Errorf("version %x: the old certificate was served, or the session was not resumed", version)
		}
	}
}

func TestClientCertificates(t *testing.T) {
	r, clients := everythingTo(named(t, "ok")), newAuthority()
	g := startGateway(t, r)
	serve := func(ca *authority, optional bool) {
		server := serverTLS("a")
		server.ClientCAs, server.ClientOptional = ca.pool, optional
		g.applyListeners(r, map[string]*config.Listener{"": {TLS: server}})
		g.Quiesce()
	}
	cache := tls.NewLRUClientSessionCache(1)
	showing := func(ca *authority) *tls.Conn {
		return g.dialTLS("a", func(c *tls.Config) {
			c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return new(ca.issue("client")), nil }
			if ca == clients {
				c.ClientSessionCache = cache
			}
		})
	}
	expect := func(when string, none, stranger, known int) {
		t.Helper()
		got := [...]int{statusOver(g.dialTLS("a"), "a"), statusOver(showing(newAuthority()), "a"), statusOver(showing(clients), "a")}
		if got != [...]int{none, stranger, known} {
			t.Errorf("%s: got %v", when, got)
		}
	}
	serve(clients, true)
	expect("optional", 200, 200, 200)
	serve(clients, false)
	expect("required", 0, 0, 200)
	open := showing(clients)
	statusOver(open, "a")
	serve(newAuthority(), false)
	expect("withdrawn, with a session to resume", 0, 0, 0)
	if _, err := open.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a connection from before read %v", err)
	}
}

func TestBackendCertificatesAreChecked(t *testing.T) {
	backendAt := func(name string) *routes {
		server := &tls.Config{Certificates: []tls.Certificate{trusted.issue(name)}, ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: trusted.pool}
		return everythingTo(serveHTTP(t, tls.NewListener(listenOn(t, "127.0.0.1:0"), server), func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.TLS.ServerName, " ", r.TLS.PeerCertificates[0].Subject.CommonName)
		}))
	}
	const uri = "spiffe://cluster/backend"
	for name, c := range map[string]struct {
		certificate string
		policy      config.BackendTLS
		ok          bool
	}{
		"its name":            {"sni", config.BackendTLS{Roots: trusted.pool}, true},
		"another name":        {"other", config.BackendTLS{Roots: trusted.pool}, false},
		"another CA":          {"sni", config.BackendTLS{Roots: newAuthority().pool}, false},
		"a listed name":       {"other", config.BackendTLS{Roots: trusted.pool, DNSNames: []string{"x", "other"}}, true},
		"a listed URI":        {uri, config.BackendTLS{Roots: trusted.pool, URIs: []string{uri}}, true},
		"no listed name":      {"sni", config.BackendTLS{Roots: trusted.pool, DNSNames: []string{"x"}, URIs: []string{uri}}, false},
		"listed, by stranger": {uri, config.BackendTLS{Roots: newAuthority().pool, URIs: []string{uri}}, false},
	} {
		r := backendAt(c.certificate)
		c.policy.ServerName, r.certificate = "sni", new(trusted.issue("sluice"))
		for _, service := range r.services {
			service.TLS = &c.policy
		}
		if status, body := startGateway(t, r).get("/"); c.ok && body != "sni sluice" || !c.ok && status != http.StatusBadGateway {
			t.Errorf("%s: got %d %q", name, status, body)
		}
	}
}

// dribble sends a byte at a time, and has the gateway read each.
type dribble struct {
	net.Conn
	gateway *gateway
}

func (d dribble) Write(p []byte) (int, error) {
	for i := range p {
		if _, err := d.Conn.Write(p[i : i+1]); err != nil {
			return i, err
		}
		d.gateway.Quiesce()
	}
	return len(p), nil
}

func TestTLSArrivingAByteAtATime(t *testing.T) {
	g := https1.start(t, everythingTo(named(t, "ok")))
	conn := tls.Client(dribble{g.dial(), g}, &tls.Config{ServerName: "gateway", RootCAs: trusted.pool, CurvePreferences: []tls.CurveID{tls.X25519}})
	if got := statusOver(conn, "a"); got != http.StatusOK {
		t.Errorf("got %d", got)
	}
}

// mute lets a ClientHello through and nothing after it.
type mute struct {
	net.Conn
	spoke bool
}

func (m *mute) Write(p []byte) (int, error) {
	if m.spoke {
		return len(p), nil
	}
	m.spoke = true
	return m.Conn.Write(p)
}

func TestUnfinishedHandshakesHoldUpNobodyAndTimeOut(t *testing.T) {
	g := https1.start(t, everythingTo(named(t, "ok")), func(o *dataplane.Options) { o.Limits.HandshakeTimeout = 2 * time.Second })
	for range 10 {
		g.dial()
		_ = tls.Client(&mute{Conn: g.dial()}, &tls.Config{ServerName: "gateway", RootCAs: trusted.pool}).Handshake()
	}
	if status, _ := g.get("/"); status != http.StatusOK {
		t.Errorf("got %d", status)
	}
	eventually(t, "they are closed", func() bool { return g.stats().Connections == 1 })
}
