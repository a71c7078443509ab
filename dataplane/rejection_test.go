package dataplane_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/metrics"
)

// awaitSamples waits until a metric has just these samples, which go without its name.
func (g *gateway) awaitSamples(t *testing.T, metric string, want ...string) {
	t.Helper()
	var got []string
	defer func() {
		if t.Failed() {
			t.Logf("%s has %q", metric, got)
		}
	}()
	eventually(t, fmt.Sprint(metric, want), func() bool {
		var text bytes.Buffer
		page := metrics.NewPage(&text)
		g.Metrics().Expose(page)
		_, got = page.Flush(), nil
		for line := range strings.SplitSeq(text.String(), "\n") {
			if sample, ok := strings.CutPrefix(line, metric); ok {
				got = append(got, sample)
			}
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}

// expectRejection first has a health check come and go, which must not count.
func (g *gateway) expectRejection(t *testing.T, reason string, provoke func(*gateway)) {
	t.Helper()
	g.dial().Close()
	eventually(t, "the check is over", func() bool { s := g.stats(); return s.Accepted > 0 && s.Connections == 0 })
	provoke(g)
	g.awaitSamples(t, "sluice_rejections_total", fmt.Sprintf(`{gateway="test/gateway",reason=%q} 1`, reason))
}

func saying(text string) func(*gateway) {
	return func(g *gateway) { _, _ = io.WriteString(g.dial(), expand(text)) }
}

func shakingHands(name string, change ...func(*tls.Config)) func(*gateway) {
	return func(g *gateway) { _ = g.dialTLS(name, change...).Handshake() }
}

// leavingAtTheCertificate ends the connection once the gateway has shown its certificate.
func leavingAtTheCertificate(g *gateway) {
	conn := g.dial()
	_ = tls.Client(conn, &tls.Config{ServerName: "a", RootCAs: trusted.pool, VerifyConnection: func(tls.ConnectionState) error {
		_ = conn.CloseWrite()
		return net.ErrClosed
	}}).Handshake()
}

// alertingAndResetting has both arrive in one turn.
func alertingAndResetting(g *gateway) {
	const fatalUnknownCA = "\x15\x03\x03\x00\x02\x02\x30"
	conn := g.dial()
	_ = tls.Client(conn, &tls.Config{ServerName: "a", RootCAs: trusted.pool, VerifyConnection: func(tls.ConnectionState) error {
		g.Hold(func() {
			_, _ = io.WriteString(conn, fatalUnknownCA)
			_ = conn.SetLinger(0)
			conn.Close()
		})
		return net.ErrClosed
	}}).Handshake()
}

func TestFailedHandshakesAreCountedByReason(t *testing.T) {
	stranger := newAuthority()
	foreign := stranger.issue("client")
	for _, c := range []struct {
		reason  string
		provoke func(*gateway)
	}{
		{"tls_not_tls", saying(wholeRequest)},
		{"proxy_header_unexpected", saying(proxyV1)},
		{"tls_unknown_server_name", shakingHands("b")},
		{"tls_no_certificate", shakingHands("bare")},
		{"no_route", shakingHands("unrouted")},
		{"tls_client_certificate", shakingHands("mutual")},
		{"tls_client_certificate", shakingHands("mutual", func(c *tls.Config) {
			c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &foreign, nil }
		})},
		{"tls_rejected_by_client", shakingHands("a", func(c *tls.Config) { c.RootCAs = stranger.pool })},
		{"tls_rejected_by_client", alertingAndResetting},
		{"tls_mismatch", shakingHands("a", func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS10, tls.VersionTLS11 })},
		{"tls_mismatch", shakingHands("a", func(c *tls.Config) { c.NextProtos = []string{"imap"} })},
		{"tls_mismatch", shakingHands("a", func(c *tls.Config) {
			c.MaxVersion, c.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256}
		})},
		{"tls_client_closed", leavingAtTheCertificate},
	} {
		t.Run(c.reason, func(t *testing.T) {
			g := startGateway(t, &routes{})
			g.applyListeners(&routes{}, map[string]*config.Listener{
				"a": {TLS: serverTLS("a")}, "bare": {TLS: &config.ServerTLS{}}, "unrouted": {Streams: streamsTo("other")},
				"mutual": {TLS: &config.ServerTLS{Certificates: serverTLS("mutual").Certificates, ClientCAs: trusted.pool}},
			})
			g.expectRejection(t, c.reason, c.provoke)
		})
	}
}

func TestBadPROXYHeadersAreCountedByReason(t *testing.T) {
	for reason, c := range map[string]struct {
		policy *config.PortPolicy
		sent   string
	}{
		"proxy_header_missing":    {behindBalancer(), wholeRequest},
		"proxy_header_invalid":    {behindBalancer(), "PROXY TCP5|"},
		"proxy_header_unexpected": {nil, proxyV2 + "\x20\x00\x00\x00"},
	} {
		http1.startUnder(t, c.policy, &routes{}).expectRejection(t, reason, saying(c.sent))
	}
}

func TestLimitsAreCountedByReason(t *testing.T) {
	hasty := func(o *dataplane.Options) { o.Limits.HandshakeTimeout = 10 * time.Millisecond }
	single := func(o *dataplane.Options) { o.Limits.Connections = 1 }
	for reason, c := range map[string]struct {
		gateway *gateway
		dials   int
	}{
		"tls_timeout":           {https1.start(t, &routes{}, hasty), 1},
		"proxy_header_timeout":  {https1.startUnder(t, behindBalancer(), &routes{}, hasty), 1},
		"connection_limit":      {http1.start(t, &routes{}, single), 2},
		"port_connection_limit": {https1.startUnder(t, &config.PortPolicy{Connections: 1}, &routes{}), 2},
	} {
		for range c.dials {
			c.gateway.dial()
		}
		c.gateway.awaitSamples(t, "sluice_rejections_total", fmt.Sprintf(`{gateway="test/gateway",reason=%q} 1`, reason))
	}
}

func TestAConnectionIsCountedOutOfTheGatewayThatItCameTo(t *testing.T) {
	const open = "sluice_gateway_connections_open"
	r := &routes{}
	g := startGateway(t, r)
	first := g.dial()
	g.awaitSamples(t, open, `{gateway="test/gateway"} 1`)
	both := r.snapshot(g.ownAddress(), config.BoundAt(unusedAddress(t), false))
	both.Ports[0].Gateway = "test/heir"
	g.applyPortPolicy(both, nil).dial()
	g.awaitSamples(t, open, `{gateway="test/gateway"} 1`, `{gateway="test/heir"} 1`)
	first.Close()
	g.awaitSamples(t, open, `{gateway="test/gateway"} 0`, `{gateway="test/heir"} 1`)
}
