package interop

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Loopback has an address for each party, so that a backend can tell them apart.
const (
	balancerIP = "127.0.0.2"
	visitorIP  = "127.0.0.3"
	strangerIP = "127.0.0.4"
)

// A frontedSite trusts balancerIP. Its backend answers with what it was told of the client.
type frontedSite struct {
	site
	*sluice
}

func tellClient(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "%s by %s via %s", r.Header.Get("X-Real-IP"), r.Header.Get("X-Forwarded-Proto"), r.Header.Get("X-Forwarded-For"))
}

// serveFronted admits only visitorIP, by an address list that depends on the true client.
func serveFronted(t *testing.T, proxyProtocol bool) *frontedSite {
	s := &frontedSite{site: site{cleartext: http1.listener(), secure: https1.listener()}}
	s.manifests = oneRoute(s.cleartext, "HTTPRoute", http1.backend(t, http.HandlerFunc(tellClient), tuning{}))
	s.Listeners = append(s.Listeners, s.secure)
	s.sluice = serve(t, s.manifests)
	must(t, os.WriteFile(filepath.Join(s.folder, "clients.yaml"), fmt.Appendf(nil, `
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: clients}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  clients: {trustedProxies: [%s], proxyProtocol: %t}
  access: {allow: [%s]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: moved}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {value: /old}}]
      filters: [{type: RequestRedirect, requestRedirect: {path: {type: ReplaceFullPath, replaceFullPath: /new}}}]
`, balancerIP, proxyProtocol, visitorIP), 0o600))
	awaitStatus(t, strangerIP, "403", http1.url(s.cleartext.Port))
	return s
}

// curlFrom gives what curl writes out of a request from an address. A failure shows as status 000.
func curlFrom(t *testing.T, source, writeOut string, arguments ...string) string {
	t.Helper()
	text, _ := tool(t, "curl", "curl", append(arguments, "--interface", source, "--silent", "--insecure",
		"--output", os.DevNull, "--write-out", writeOut)...).Output()
	return string(text)
}

func statusFrom(t *testing.T, source string, arguments ...string) string {
	t.Helper()
	return curlFrom(t, source, "%{http_code}", arguments...)
}

func awaitStatus(t *testing.T, source, want, url string) {
	t.Helper()
	eventually(t, func() error {
		if got := statusFrom(t, source, url); got != want {
			return fmt.Errorf("%s gave %s status %s, want %s", url, source, got, want)
		}
		return nil
	})
}

// startHAProxy runs a balancer for one port of Sluice, with the given lines in its section.
func startHAProxy(t *testing.T, bindOptions string, to port, serverOptions string, lines ...string) port {
	at, path := newPort(), filepath.Join(t.TempDir(), "haproxy.cfg")
	must(t, os.WriteFile(path, fmt.Appendf(nil, `
global
  maxconn 100
  nbthread 1
listen front
  timeout connect 30s
  timeout client 30s
  timeout server 30s
  %s
  bind %s %s
  server sluice %s source %s %s
`, strings.Join(lines, "\n  "), at.address(), bindOptions, to.address(), balancerIP, serverOptions), 0o600))
	cmd := tool(t, "haproxy", "haproxy", "-db", "-f", path)
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	return at
}

const forgery = "X-Forwarded-For: " + visitorIP

func TestHAProxySendsThePROXYProtocol(t *testing.T) {
	s := serveFronted(t, true)
	for _, version := range []string{"send-proxy", "send-proxy-v2 proxy-v2-options crc32c"} {
		for _, client := range allProtocols {
			url := client.url(startHAProxy(t, "", s.port(client), version+" check", "mode tcp"))
			awaitStatus(t, visitorIP, "200", url)
			scheme, _, _ := strings.Cut(url, ":")
			equal(t, version, curl(t, client, nil, "--interface", visitorIP, "-H", "X-Forwarded-For: 192.0.2.1", url).String(),
				visitorIP+" by "+scheme+" via "+visitorIP)
			equal(t, "a forgery through "+version, statusFrom(t, strangerIP, "-H", forgery, url), "403")
		}
	}
}

func TestHAProxyEndsTLSAndForwardsFor(t *testing.T) {
	s, pem := serveFronted(t, false), filepath.Join(t.TempDir(), "site.pem")
	must(t, os.WriteFile(pem, []byte(gatewayCertificate.PEM()+gatewayCertificate.KeyPEM()), 0o600))
	url := https1.url(startHAProxy(t, "ssl crt "+pem, s.cleartext.Port, "",
		"mode http", "option forwardfor", "http-request set-header X-Forwarded-Proto https"))
	awaitStatus(t, visitorIP, "200", url)

	equal(t, "the client", curl(t, https1, nil, "--interface", visitorIP, "-H", "X-Forwarded-For: 192.0.2.1", url).String(),
		visitorIP+" by https via 192.0.2.1, "+visitorIP+", "+balancerIP)
	equal(t, "a redirect", curlFrom(t, visitorIP, "%{redirect_url}", url+"/old"), url+"/new")
	equal(t, "a forgery through HAProxy", statusFrom(t, strangerIP, "-H", forgery, url), "403")
	equal(t, "a forgery past HAProxy", statusFrom(t, strangerIP, "-H", forgery, http1.url(s.cleartext.Port)), "403")
}

func TestCurlSendsThePROXYProtocol(t *testing.T) {
	s := serveFronted(t, true)
	const header = "--haproxy-protocol" // names curl's own address
	cleartext, secure := http1.url(s.cleartext.Port), https1.url(s.secure.Port)
	for _, c := range []struct {
		source, want string
		arguments    []string
	}{
		{balancerIP, "403", []string{header, cleartext}},
		{balancerIP, "200", []string{header, "-H", forgery, cleartext}}, // it has named a trusted proxy
		{balancerIP, "200", []string{header, "-H", forgery, secure}},
		{balancerIP, "400", []string{"-H", forgery, cleartext}},
		{balancerIP, "000", []string{"-H", forgery, secure}},
		{visitorIP, "200", []string{cleartext}},
		{visitorIP, "200", []string{secure}},
		{visitorIP, "000", []string{header, cleartext}},
		{visitorIP, "000", []string{header, secure}},
	} {
		equal(t, fmt.Sprint(c.source, c.arguments), statusFrom(t, c.source, c.arguments...), c.want)
	}
}

func TestCurlsDistrustOfTheCertificateIsCountedAsSuch(t *testing.T) {
	l := https1.listener()
	s := serve(t, oneRoute(l, "HTTPRoute", http1.service()))
	for _, version := range []string{"1.2", "1.3"} {
		if tool(t, "curl", "curl", "--tls-max", version, https1.url(l.Port)).Run() == nil {
			t.Fatal("curl trusts the tests' authority")
		}
	}
	eventually(t, func() error {
		const want = `sluice_rejections_total{gateway="default/edge",reason="tls_rejected_by_client"} 2`
		if page, err := s.ask("/metrics"); !strings.Contains(page, want) {
			return fmt.Errorf("no %s (%w) in:\n%s", want, err, page)
		}
		return nil
	})
}
