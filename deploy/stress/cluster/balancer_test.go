//go:build e2e

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/traffic"
	"sluice.dev/sluice/deploy/stress/rig"
)

// A node is out after two failed checks in a row, and in after one that passes.
const (
	checkEvery    = 250 * time.Millisecond
	checksToLeave = 2
)

// A balancer plays a cloud's load balancer. It gives each new connection to a node that passes
// kube-proxy's health check, at the Service's node port. It never retries or moves a connection.
type balancer struct {
	client    *cluster.Host
	nodePorts map[string]uint16 // by the listener's port

	mu      sync.Mutex
	passing []*cluster.Host
	turn    int
}

func (s *site) startBalancer(t *testing.T) *balancer {
	var service corev1.Service
	await(t, func() error { return s.api.Get(t.Context(), named("stress-sluice"), &service) })
	rig.Must(t, s.api.Status().Patch(t.Context(), &service,
		client.RawPatch("application/merge-patch+json", []byte(`{"status": {"loadBalancer": {"ingress": [{"hostname": "stress.test"}]}}}`))))
	b := &balancer{client: s.Client, nodePorts: map[string]uint16{}}
	for _, port := range service.Spec.Ports {
		b.nodePorts[strconv.Itoa(int(port.Port))] = uint16(port.NodePort)
	}
	var checkers sync.WaitGroup
	t.Cleanup(checkers.Wait)
	for _, node := range s.Nodes {
		checkers.Go(func() { b.keepChecking(t.Context(), node, service.Spec.HealthCheckNodePort) })
	}
	return b
}

func (b *balancer) keepChecking(ctx context.Context, node *cluster.Host, port int32) {
	checker, url := traffic.NewClient(b.client), fmt.Sprintf("http://%s:%d/healthz", node.IPv4, port)
	for failures := 0; ctx.Err() == nil; time.Sleep(checkEvery) {
		if failures++; checker.Expect(url, "200") == nil {
			failures = 0
			b.setPassing(node, true)
		} else if failures >= checksToLeave {
			b.setPassing(node, false)
		}
	}
}

func (b *balancer) setPassing(node *cluster.Host, passes bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.passing, node); passes && i < 0 {
		b.passing = append(b.passing, node)
	} else if !passes && i >= 0 {
		b.passing = slices.Delete(b.passing, i, i+1)
	}
}

func (b *balancer) expectPassing(nodes ...*cluster.Host) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.passing) != len(nodes) || slices.ContainsFunc(nodes, func(node *cluster.Host) bool { return !slices.Contains(b.passing, node) }) {
		return fmt.Errorf("%v pass the health check, want %v", b.passing, nodes)
	}
	return nil
}

func (b *balancer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	node := b.next()
	if node == nil {
		return nil, errors.New("no node passes the health check")
	}
	return b.to(node)(ctx, network, address)
}

func (b *balancer) next() *cluster.Host {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.turn++; len(b.passing) == 0 {
		return nil
	}
	return b.passing[b.turn%len(b.passing)]
}

func (b *balancer) to(node *cluster.Host) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address) // without one, the dial fails
		return b.client.DialContext(ctx, network, netip.AddrPortFrom(node.IPv4, b.nodePorts[port]).String())
	}
}
