//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/bpf/bpftest"
)

// startPod serves port 8080 in a namespace of its own, answering with name.
func startPod(t *testing.T, sandbox *bpftest.Sandbox, name string) netip.Addr {
	pod := sandbox.NewPeer(t)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, name)
	})}
	listener := pod.Listen(t, "tcp", ":8080")
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	return pod.IPv4
}

// A client opens a connection for each request.
type client struct{ http.Client }

var localClient = &client{http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}}

func clientIn(t *testing.T, peer *bpftest.Peer) *client {
	return &client{http.Client{Timeout: patience, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
			return peer.Dial(t, network, address)
		},
	}}}
}

// fetch gives the status and the body, as in "200 blue".
func (c *client) fetch(url string) (string, error) {
	response, err := c.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body), err
}

// expect fetches url, whose answer must begin with want.
func (c *client) expect(url, want string) error {
	got, err := c.fetch(url)
	if err == nil && !strings.HasPrefix(got, want) {
		return fmt.Errorf("%s answered %q, want %q", url, got, want)
	}
	return err
}

// keepExpecting repeats expect in the background, for patience at the most.
// stop gives the first failure.
func (c *client) keepExpecting(url, want string) (stop func() error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	result := make(chan error, 1)
	go func() {
		err := c.expect(url, want)
		for ; err == nil && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			err = c.expect(url, want)
		}
		result <- err
	}()
	return func() error {
		cancel()
		return <-result
	}
}

// adminAddress is the default, which the demo uses.
const (
	adminAddress = "127.0.0.1:9901"
	adminURL     = "http://" + adminAddress
)

// bpfCounters are the series that the eBPF programs count.
var bpfCounters = []string{
	"sluice_steered_connections_total",
	`sluice_fast_path_bytes_total{direction="to_backend"}`,
	`sluice_fast_path_bytes_total{direction="from_backend"}`,
}

// metric reads one series, named as /metrics prints it.
func metric(t *testing.T, series string) float64 {
	t.Helper()
	page, err := localClient.fetch(adminURL + "/metrics")
	must(t, err)
	for line := range strings.Lines(page) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			must(t, err)
			return value
		}
	}
	t.Fatalf("no %s in\n%s", series, page)
	return 0
}
