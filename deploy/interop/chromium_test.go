package interop

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

const chromiumBody = 2*mib + 5

// TestChromium loads testdata/page.html, which posts what it found. Browsers do not speak h2c.
func TestChromium(t *testing.T) {
	for _, client := range []protocol{http1, https1, h2} {
		t.Run(client.name, func(t *testing.T) {
			site, other := newSite(t), client.listener()
			site.Listeners = append(site.Listeners, other)
			site.allowOrigin(h2c, client.url(site.port(client)))
			site.allowOrigin(h2, "https://elsewhere.test")
			results := site.collectResults(t)
			serve(t, site.manifests)

			chromium(t, client, site.url(client, http1, fmt.Sprintf("/page?size=%d&other=%s", chromiumBody, client.url(other.Port))))
			got := receive(t, "the page's results", results)
			for check, want := range expectedResults(client) {
				equal(t, check, got[check], want)
			}
		})
	}
}

func expectedResults(client protocol) map[string]string {
	hash := payloadHash(chromiumBody)
	want := map[string]string{
		"protocol": client.alpn(),
		"cookies":  "a=1; b=2; c=3", // on one line, though HTTP/2 carries a field for each

		"cors simple": "200", "cors preflighted": hash, "cors exposed header": "true",
		"cors other method": "TypeError", "cors other origin": "TypeError", "cors no filter": "TypeError",
	}
	for _, backend := range allProtocols {
		want["download from "+backend.name] = hash
		want["streamed download from "+backend.name] = hash
		want["upload to "+backend.name] = hash
		want["websocket to "+backend.name] = "1000 " + hash
	}
	return want
}

func (s *site) allowOrigin(backend protocol, origin string) {
	for i := range s.Routes {
		if s.Routes[i].Service == backend.name {
			s.Routes[i].Filter = fmt.Sprintf(`{type: CORS, cors: {allowOrigins: [%q], allowMethods: [PUT], `+
				`allowHeaders: [X-Token], exposeHeaders: [Date], allowCredentials: true}}`, origin)
		}
	}
}

// collectResults adds a route for /results, and gives what is posted there.
func (s *site) collectResults(t *testing.T) <-chan map[string]string {
	results := make(chan map[string]string, 1)
	collector := http1.backend(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var posted map[string]string
		_ = json.NewDecoder(r.Body).Decode(&posted) // a missing result fails its check
		results <- posted
	}), tuning{})
	collector.Name = "results"
	s.Services = append(s.Services, collector)
	s.Routes = append(s.Routes, route{Kind: "HTTPRoute", Service: collector.Name, Match: "{path: {value: /results}}"})
	return results
}

// chromium keeps a page open until the test ends.
func chromium(t *testing.T, client protocol, url string) {
	cmd := tool(t, "chromium", "chromium", append(chromiumFlags(t, client), url)...)
	var log strings.Builder
	cmd.Stderr = &log // Wait thus lasts until the children, too, have left the profile alone
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(cmd.Env, "TMPDIR="+t.TempDir())
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // killed by the test's context
		if t.Failed() {
			t.Logf("chromium logged:\n%s", &log)
		}
	})
}

func chromiumFlags(t *testing.T, client protocol) []string {
	key := sha256.Sum256(gatewayCertificate.Leaf.RawSubjectPublicKeyInfo)
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--user-data-dir=" + t.TempDir(),
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + loopback,
		"--ignore-certificate-errors-spki-list=" + base64.StdEncoding.EncodeToString(key[:]),
	}
	if !client.http2 {
		flags = append(flags, "--disable-http2")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // or it refuses to start
	}
	return flags
}
