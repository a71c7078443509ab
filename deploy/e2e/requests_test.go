//go:build e2e

package e2e

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/traffic"
)

// adminURL is where the demo, and a node pod on the host network, report.
const adminURL = "http://127.0.0.1:9901"

const steeredSeries = "sluice_steered_connections_total"

var fastPathSeries = []string{
	`sluice_fast_path_bytes_total{direction="to_backend"}`,
	`sluice_fast_path_bytes_total{direction="from_backend"}`,
}

func urlOf(address netip.Addr, port uint16, path string) string {
	return "http://" + netip.AddrPortFrom(address, port).String() + path
}

func (s *site) awaitAnswer(t *testing.T, url, want string) {
	t.Helper()
	await(t, func() error { return s.outside.Expect(url, want) })
}

// through has the client reach a routed address by one node. It gives the address back.
func (s *site) through(t *testing.T, node *cluster.Host, address netip.Addr) netip.Addr {
	t.Helper()
	must(t, s.Route(t.Context(), netip.PrefixFrom(address, address.BitLen()), node))
	return address
}

// checkEachNode holds in every address mode. entrance gives the address by
// which the client enters the Gateway web at a node.
func (s *site) checkEachNode(t *testing.T, entrance func(*testing.T, *cluster.Host) netip.Addr) {
	for _, node := range s.Nodes {
		s.run(t, node.Name+" keeps the client's address", func(t *testing.T) { s.checkClientAddress(t, entrance(t, node)) })
		s.run(t, node.Name+" takes the fast path only to its own pod", func(t *testing.T) { s.checkPaths(t, node, entrance(t, node)) })
	}
}

// checkClientAddress asks both backends who the client is.
func (s *site) checkClientAddress(t *testing.T, gateway netip.Addr) {
	t.Helper()
	want := s.Client.IPv4
	if gateway.Is6() {
		want = s.Client.IPv6
	}
	for _, backend := range backendOn {
		url := urlOf(gateway, 80, "/"+backend)
		s.awaitAnswer(t, url, "200 "+backend)
		answer, err := s.outside.Get(url)
		if err != nil || answer.Client != want.String() {
			t.Errorf("%s saw the client %q, want %s (%v)", url, answer.Client, want, err)
		}
	}
}

// adminOf gives the admin server of a node's pod, and a client that can reach it.
func (s *site) adminOf(t *testing.T, node *cluster.Host) (*traffic.Client, string) {
	t.Helper()
	pods := fmt.Sprintf("pods %s --selector=%s --field-selector=spec.nodeName=%s", inSluice, nodePods, node)
	if !strings.Contains(s.get(t, pods, "{.items[*].spec.containers[*].args}"), "--admin=127.0.0.1:") {
		return traffic.NewClient(node), "http://" + s.get(t, pods, "{.items[*].status.podIP}") + ":9901"
	}
	return traffic.NewClient(node), adminURL
}

// checkPaths sends requests to a gateway that the client reaches by node, and reads that node's counters.
func (s *site) checkPaths(t *testing.T, node *cluster.Host, gateway netip.Addr) {
	admin, url := s.adminOf(t, node)
	for backendNode, backend := range backendOn {
		send := func() { must(t, s.outside.Expect(urlOf(gateway, 80, "/"+backend), "200 "+backend)) }
		check := checkTCP
		if backendNode == node.Name {
			check = checkFastPath
		}
		check(t, func(series string) float64 { return rise(t, admin, url, series, send) })
	}
}

// checkFastPath has to wait, as an endpoint is on TCP until it has been probed.
func checkFastPath(t *testing.T, rise func(series string) float64) {
	for _, series := range fastPathSeries {
		await(t, func() error {
			// A probe is far smaller than these requests, or their answers.
			if bytes := rise(series); bytes < 50*requestsPerReading {
				return fmt.Errorf("requests to a pod on the same node added %v to %s", bytes, series)
			}
			return nil
		})
	}
}

func checkTCP(t *testing.T, rise func(series string) float64) {
	if connections := rise(steeredSeries); connections < requestsPerReading {
		t.Errorf("%d connections added %v to %s", requestsPerReading, connections, steeredSeries)
	}
	for _, series := range fastPathSeries {
		if bytes := rise(series); bytes != 0 {
			t.Errorf("requests to a pod on the other node added %v to %s", bytes, series)
		}
	}
}

const requestsPerReading = 20

// rise gives what some requests add to a series.
func rise(t *testing.T, admin *traffic.Client, url, series string, send func()) float64 {
	t.Helper()
	before, err := admin.Metric(url, series)
	must(t, err)
	for range requestsPerReading {
		send()
	}
	after, err := admin.Metric(url, series)
	must(t, err)
	return after - before
}
