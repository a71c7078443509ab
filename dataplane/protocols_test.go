package dataplane_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

// authority is a CA for one test.
type authority struct {
	root tls.Certificate
	pool *x509.CertPool
}

func sign(template *x509.Certificate, parent *tls.Certificate) tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func newAuthority() *authority {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	a := &authority{root: sign(template, nil), pool: x509.NewCertPool()}
	a.pool.AddCert(a.root.Leaf)
	return a
}

// issue returns a certificate for a DNS name or a URI, which is its common name too.
func (a *authority) issue(name string) tls.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}}
	if strings.Contains(name, "://") {
		template.DNSNames, template.URIs = nil, []*url.URL{must(url.Parse(name))}
	}
	return sign(template, &a.root)
}

var trusted = newAuthority()

func serverTLS(name string) *config.ServerTLS {
	return &config.ServerTLS{Certificates: []tls.Certificate{trusted.issue(name)}}
}

// dialect is a version of HTTP, with or without TLS.
type dialect struct {
	name       string
	http2, tls bool
}

var (
	http1    = dialect{"http1", false, false}
	https1   = dialect{"https1", false, true}
	h2c      = dialect{"h2c", true, false}
	h2       = dialect{"h2", true, true}
	dialects = []dialect{http1, https1, h2c, h2}
)

func (d dialect) protocols() *http.Protocols {
	p := new(http.Protocols)
	p.SetHTTP1(!d.http2)
	p.SetHTTP2(d.http2 && d.tls)
	p.SetUnencryptedHTTP2(d.http2 && !d.tls)
	return p
}

// serve runs a backend that speaks only this dialect.
func (d dialect) serve(t testing.TB, listener net.Listener, handler http.HandlerFunc) {
	server := &http.Server{Handler: handler, Protocols: d.protocols(), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
	if d.tls {
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{trusted.issue("backend")}}
		go func() { _ = server.ServeTLS(listener, "", "") }()
	} else {
		go func() { _ = server.Serve(listener) }()
	}
	t.Cleanup(func() { server.Close() })
}

// spokenBy makes every Service of r one of this dialect. Under TLS, ALPN decides.
func (d dialect) spokenBy(r *routes) *routes {
	for _, service := range r.services {
		if d.tls {
			service.TLS = &config.BackendTLS{ServerName: "backend", Roots: trusted.pool}
		} else if d.http2 {
			service.Version = config.HTTP2
		}
	}
	return r
}

func (d dialect) routesTo(t testing.TB, handler http.HandlerFunc) *routes {
	listener := listenOn(t, "127.0.0.1:0")
	d.serve(t, listener, handler)
	return d.spokenBy(everythingTo(addressOf(listener)))
}

// start runs a gateway whose client speaks this dialect.
func (d dialect) start(t testing.TB, r *routes, options ...option) *gateway {
	if d.tls {
		r.tls = serverTLS("gateway")
	}
	g := startGateway(t, r, options...)
	transport := g.client.Transport.(*http.Transport)
	transport.Protocols, transport.TLSClientConfig = d.protocols(), &tls.Config{ServerName: "gateway", RootCAs: trusted.pool}
	if d.tls {
		g.scheme = "https"
	}
	return g
}

func forEachPairing(t *testing.T, test func(t *testing.T, front, back dialect)) {
	for _, front := range dialects {
		for _, back := range dialects {
			t.Run(front.name+" to "+back.name, func(t *testing.T) { test(t, front, back) })
		}
	}
}

func TestEveryPairingCarriesEveryByte(t *testing.T) {
	forEachPairing(t, func(t *testing.T, front, back dialect) {
		front.start(t, back.routesTo(t, noiseBackend), workers(2)).transfer(15, 22)
	})
}

func TestEveryPairingCarriesHeadsAndTrailers(t *testing.T) {
	long := strings.Repeat("long", 10000)
	forEachPairing(t, func(t *testing.T, front, back dialect) {
		g := front.start(t, back.routesTo(t, func(w http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			w.WriteHeader(http.StatusEarlyHints)
			w.Header().Set("Trailer", "Sum")
			w.Header()["Long"] = r.Header["Long"]
			fmt.Fprintln(w, r.ProtoMajor == 2, r.Host, r.RequestURI, r.Header["Cookie"], r.Header["X-Forwarded-Proto"], r.Header["Te"], r.Trailer, string(body))
			w.Header().Set("Sum", "2")
		}))
		request := must(http.NewRequest(http.MethodPut, g.url("/a/../b?c"), io.MultiReader(strings.NewReader("body"))))
		request.Host, request.Trailer = "a", http.Header{"Sum": {"1"}}
		request.Header = http.Header{"Cookie": {"a=1; b=2"}, "Te": {"trailers"}, "Long": {long}}
		for range 4 { // so that the header tables are in use
			request.Body = io.NopCloser(strings.NewReader("body"))
			response, err := g.client.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			got := string(must(io.ReadAll(response.Body)))
			response.Body.Close()
			want := fmt.Sprintln(back.http2, "a /b?c [a=1; b=2]", []string{g.scheme}, "[trailers] map[Sum:[1]] body")
			if got != want || response.Trailer.Get("Sum") != "2" || response.Header.Get("Long") != long || (response.ProtoMajor == 2) != front.http2 {
				t.Fatalf("got %s %q with trailers %v, want %q", response.Proto, got, response.Trailer, want)
			}
		}
	})
}

func TestEveryPairingKnowsWhichResponsesHaveNoBody(t *testing.T) {
	forEachPairing(t, func(t *testing.T, front, back dialect) {
		g := front.start(t, back.routesTo(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(map[string]int{"/204": 204, "/304": 304, "/empty": 200, "/head": 200}[r.URL.Path])
			if r.URL.Path == "/head" {
				_, _ = io.WriteString(w, "unsent")
			}
		}))
		for range 2 {
			for path, want := range map[string]int{"/204": 204, "/304": 304, "/empty": 200} {
				if status, body := g.get(path); status != want || body != "" {
					t.Errorf("%s: got %d %q", path, status, body)
				}
			}
			if status, _ := fetch(t, g.client, must(http.NewRequest(http.MethodHead, g.url("/head"), nil))); status != http.StatusOK {
				t.Errorf("HEAD: got %d", status)
			}
		}
		if accepted := g.stats().Accepted; accepted != 1 {
			t.Errorf("the client needed %d connections", accepted)
		}
	})
}

func TestEveryPairingShowsACutResponse(t *testing.T) {
	forEachPairing(t, func(t *testing.T, front, back dialect) {
		proceed := make(chan struct{})
		g := front.start(t, back.routesTo(t, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "half")
			w.(http.Flusher).Flush()
			<-proceed
			panic(http.ErrAbortHandler)
		}))
		response, err := g.client.Get(g.url("/"))
		close(proceed)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, err := io.ReadAll(response.Body); err == nil {
			t.Errorf("%q looked whole", body)
		}
	})
}

func TestEveryPairingStreamsBothWaysAtOnce(t *testing.T) {
	forEachPairing(t, func(t *testing.T, front, back dialect) {
		g := front.start(t, back.routesTo(t, func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			_ = control.EnableFullDuplex()
			for piece := make([]byte, 4); control.Flush() == nil; _, _ = w.Write(piece) {
				if _, err := io.ReadFull(r.Body, piece); err != nil {
					return
				}
			}
		}))
		body, say := io.Pipe()
		go func() { _, _ = io.WriteString(say, "0000") }()
		response, err := g.client.Post(g.url("/"), "", body)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		for i, got := 0, make([]byte, 4); i < 5; i++ {
			if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != fmt.Sprintf("%04d", i) {
				t.Fatalf("turn %d: got %q (%v)", i, got, err)
			}
			fmt.Fprintf(say, "%04d", i+1)
		}
		say.Close()
		if rest, err := io.ReadAll(response.Body); err != nil || string(rest) != "0005" {
			t.Errorf("at the end: %q (%v)", rest, err)
		}
	})
}

func TestWebSocketReachesAnH2CServiceOverHTTP1(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	openTunnel.play(t, startGateway(t, h2c.spokenBy(everythingTo(addressOf(listener)))), listener, 0)
}

func TestGRPCGetsItsOwnKindOfAnswer(t *testing.T) {
	r := &routes{}
	r.prefix("/invalid", config.Rule{GRPC: true, Backends: []config.Backend{{Weight: 1}}})
	r.prefix("/refused", config.Rule{GRPC: true, Backends: []config.Backend{r.backend(1, unusedAddress(t))}})
	silent := addressOf(listenOn(t, "127.0.0.1:0"))
	r.prefix("/slow", config.Rule{GRPC: true, Timeouts: config.Timeouts{Set: true, Request: time.Millisecond}, Backends: []config.Backend{r.backend(1, silent)}})
	g := h2c.start(t, r)
	for path, want := range map[string]string{"/unknown": "12", "/invalid": "14", "/refused": "14", "/slow": "4"} {
		response, err := g.client.Post(g.url(path), "application/grpc+proto", strings.NewReader("\x00\x00\x00\x00\x00"))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if got := response.Header; response.StatusCode != http.StatusOK || got.Get("Grpc-Status") != want || got.Get("Grpc-Message") == "" {
			t.Errorf("%s: got %d %v, want grpc-status %s", path, response.StatusCode, got, want)
		}
	}
}

func addressFrom(conn net.PacketConn) netip.AddrPort {
	return netip.MustParseAddrPort(conn.LocalAddr().String())
}
