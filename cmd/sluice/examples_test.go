package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"sluice.dev/sluice/dataplane"
)

// serveExample checks and serves an example, with the given ports moved to free ones.
func serveExample(t *testing.T, name string, ports []string, args ...string) (moved []string) {
	text, err := os.ReadFile("../../deploy/examples/" + name)
	check(t, err)
	var moves []string
	for _, port := range ports {
		_, free, _ := strings.Cut(freeAddress(t), ":")
		moved, moves = append(moved, free), append(moves, "port: "+port, "port: "+free)
	}
	args = append(args, "-f", write(t, t.TempDir(), "example.yaml", strings.NewReplacer(moves...).Replace(string(text))))
	var output strings.Builder
	if run(t.Context(), append([]string{"check"}, args...), dataplane.Options{}, &output, &output) != 0 {
		t.Fatal(&output)
	}
	p := start(t, "serve", append(args, "--admin=127.0.0.1:0")...)
	admin := p.await(`metrics" address=(\S+)`)
	p.eventually("readiness", func() bool { return strings.HasPrefix(get("http://"+admin+"/readyz"), "200") })
	return moved
}

// exchange gives the protocol and the body of the answer.
func exchange(t *testing.T, transport *http.Transport, method, url, contentType string) string {
	t.Helper()
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	check(t, err)
	request.Header.Set("Content-Type", contentType)
	response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Do(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return response.Proto + " " + string(body)
}

func TestHTTPSExample(t *testing.T) {
	chain, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	check(t, err)
	secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: web}, type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q}}", chain, key)
	ports := serveExample(t, "https/https.yaml", []string{"8080", "8443"},
		"-f", write(t, t.TempDir(), "secret.yaml", secret), "--backend", "web="+startBackend(t, answers("web")))

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	expectText(t, exchange(t, transport, http.MethodGet, "http://localhost:"+ports[0], "text/plain"), "HTTP/2.0 web")
}

func TestGRPCExample(t *testing.T) {
	var h2c http.Protocols
	h2c.SetUnencryptedHTTP2(true)
	var backends []string
	for _, name := range []string{"stable", "canary"} {
		server := httptest.NewUnstartedServer(answers(name))
		server.Config.Protocols = &h2c
		server.Start()
		t.Cleanup(server.Close)
		backends = append(backends, "--backend", name+"="+server.Listener.Addr().String())
	}
	service := "http://127.0.0.1:" + serveExample(t, "grpc/grpc.yaml", []string{"8080"}, backends...)[0] + "/helloworld.Greeter/"
	for method, want := range map[string]string{"SayHello": "HTTP/2.0 canary", "SayGoodbye": "HTTP/2.0 stable"} {
		expectText(t, exchange(t, &http.Transport{Protocols: &h2c}, http.MethodPost, service+method, "application/grpc"), want)
	}
}

func TestTCPAndUDPExample(t *testing.T) {
	backend := startBackend(t, answers("over TCP"))
	datagrams, err := net.ListenPacket("udp", backend)
	check(t, err)
	defer datagrams.Close()
	go func() {
		if _, from, err := datagrams.ReadFrom(make([]byte, 64)); err == nil {
			_, _ = datagrams.WriteTo([]byte("over UDP"), from) // the client's read shows a failure
		}
	}()
	address := "127.0.0.1:" + serveExample(t, "tcp-udp/dns.yaml", []string{"5300"}, "--backend", "dns="+backend)[0]
	expectText(t, get("http://"+address), "over TCP")

	conn, err := net.Dial("udp", address)
	check(t, err)
	defer conn.Close()
	check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = conn.Write([]byte("query"))
	check(t, err)
	answer := make([]byte, 64)
	n, err := conn.Read(answer)
	check(t, err)
	expectText(t, string(answer[:n]), "over UDP")
}
