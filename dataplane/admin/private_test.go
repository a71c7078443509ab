package admin_test

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/admin"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
	"sluice.dev/sluice/matcher/cow"
)

const secret = "hunter"

var onSocket, onLoopback, onNetwork = &net.UnixAddr{}, &net.TCPAddr{IP: net.IPv6loopback}, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// secretive has the secret wherever one can be.
func secretive() *config.Snapshot {
	key, headers := config.NewServiceKey("shop", "web", 80), []config.Header{{Name: "X-Key", Value: secret}}
	edit, conditions := must(config.NewHeaderEdit(headers, headers, nil)), []matcher.Condition{{Name: "token", Value: secret}}
	auth := &config.ExternalAuth{Service: key, Path: "/check?key=" + secret, SignIn: "https://a:" + secret + "@b/"}
	filters := config.Filters{RequestHeaders: edit, ResponseHeaders: edit, ExternalAuth: auth}
	policy := &config.Policy{Guards: []*config.Guard{{Name: "shop/lock", External: auth, Basic: &config.BasicAuth{Users: map[string]string{secret: secret}}}}}
	rule := &config.Rule{
		Route: "shop/app", Matches: []matcher.Match{{Path: "/api", Headers: conditions, Query: conditions}},
		Filters: filters, Backends: []config.Backend{{Service: key, Filters: filters}}, Policy: policy,
	}
	certificate := tls.Certificate{PrivateKey: ed25519.PrivateKey(secret), Leaf: &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Unix(2e9, 0)}}
	listener := &config.Listener{
		Name: "https", TLS: &config.ServerTLS{Certificates: []tls.Certificate{certificate}}, Policy: policy,
		Routes: matcher.NewRouter(map[string]*matcher.Table[*config.Rule]{"": must(matcher.Compile([]matcher.Entry[*config.Rule]{{Value: rule}}))}),
	}
	return &config.Snapshot{
		Ports: []*config.Port{{
			Address: config.Address{IP: netip.MustParseAddr("127.0.0.1")}, Gateway: "infra/edge", Protocol: config.TLS,
			Listeners: matcher.NewHosts(map[string]*config.Listener{"": listener}), BackendCertificate: &certificate,
		}},
		Services: cow.From(map[config.ServiceKey]*config.Service{key: {Endpoints: []config.Endpoint{{Address: netip.MustParseAddrPort("127.0.0.1:1")}}}}),
	}
}

// serveSecretive returns a function that asks for a page, as if at a local address.
func serveSecretive(t *testing.T) func(at net.Addr, page string) (int, string) {
	engine := must(dataplane.Start(dataplane.Options{Workers: 1, NoSteering: true, Log: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() { must(0, engine.Shutdown(context.Background())) })
	engine.Apply(secretive())
	handler := admin.Handler(engine)
	return func(at net.Addr, page string) (int, string) {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, at), http.MethodGet, page, nil))
		return response.Code, response.Body.String()
	}
}

func TestDebugPagesNeedTheSocket(t *testing.T) {
	ask := serveSecretive(t)
	for page, want := range map[string][3]int{
		"/debug/config":                  {200, 403, 403},
		"/debug/pprof/":                  {200, 403, 403},
		"/debug/pprof/heap":              {200, 403, 403},
		"/debug/pprof/trace?seconds=.01": {200, 403, 403},
		"/debug/pprof/goroutine?debug=2": {400, 403, 403},
		"/debug/pprof/cmdline":           {404, 403, 403},
		"/kernel":                        {200, 200, 403},
		"/metrics":                       {200, 200, 200},
	} {
		for i, at := range []net.Addr{onSocket, onLoopback, onNetwork} {
			if got, _ := ask(at, page); got != want[i] {
				t.Errorf("%s at %T %v: got %d, want %d", page, at, at, got, want[i])
			}
		}
	}
}

func TestTheDumpShowsNoSecret(t *testing.T) {
	_, dump := serveSecretive(t)(onSocket, "/debug/config")
	if !json.Valid([]byte(dump)) || strings.Contains(dump, secret) || strings.Contains(dump, base64.StdEncoding.EncodeToString([]byte(secret))) {
		t.Errorf("a secret, or no JSON, in:\n%s", dump)
	}
	for _, text := range []string{`"shop/app"`, `"X-Key"`, `"token"`, `"/check"`, `"users": 1`, `"notAfter"`, `"state": "healthy"`} {
		if !strings.Contains(dump, text) {
			t.Errorf("no %s in:\n%s", text, dump)
		}
	}
}

func TestCertificatesShowTheirExpiry(t *testing.T) {
	_, page := serveSecretive(t)(onNetwork, "/metrics")
	for _, labels := range []string{`gateway="infra/edge",listener="https"`, `gateway="infra/edge"`} {
		if !strings.Contains(page, "sluice_certificate_expiry_timestamp_seconds{"+labels+"} 2000000000\n") {
			t.Errorf("no expiry for %s in:\n%s", labels, page)
		}
	}
}
