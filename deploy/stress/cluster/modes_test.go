//go:build e2e

package cluster

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
	"sluice.dev/sluice/deploy/stress/rig"
)

// deregistrationDelay leaves a busy machine room: kube-proxy and the load balancer need about
// a second. In the full form it also outlasts the kubelet's noticing that a pod is unready.
func deregistrationDelay() time.Duration { return rig.Scale(5*time.Second, 10*time.Second) }

// gatewayLabel is on the nodes that the DaemonSet selects.
const gatewayLabel = "gateway"

// A dialer connects the outside client to the listener that has the address's port.
type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

// An installation is Sluice in one address mode, serving the Gateway "stress".
type installation struct {
	*site
	values []string
	// world takes every way in that a client could, and through only that by one node.
	world   dialer
	through map[*cluster.Host]dialer

	balancer *balancer // nil outside Service mode
	pool     bool
}

func (s *site) install(t *testing.T, values ...string) *installation {
	in := &installation{site: s, values: values, through: map[*cluster.Host]dialer{}}
	// The short form saves time by upgrading both nodes at once.
	in.values = append(in.values, "node.nodeSelector."+gatewayLabel+"=here", "node.minReadySeconds=0", "node.maxSurge="+rig.Scale("2", "1"))
	in.rollOut(t)
	s.awaitNodePods(t)
	return in
}

// rollOut gives the pods of both components a new version, and waits until those are ready.
func (in *installation) rollOut(t *testing.T) {
	t.Helper()
	in.version++
	rig.Must(t, in.sluice.Install(t.Context(), append(slices.Clone(in.values),
		fmt.Sprint("node.podAnnotations.version=v", in.version), fmt.Sprint("controller.podAnnotations.version=v", in.version))...))
}

func (s *site) serviceMode(t *testing.T) *installation {
	in := s.install(t, fmt.Sprint("node.deregistrationDelaySeconds=", deregistrationDelay().Seconds()))
	s.applySite(t)
	in.balancer = s.startBalancer(t)
	in.world = in.balancer.dial
	for _, node := range s.Nodes {
		in.through[node] = in.balancer.to(node)
	}
	in.awaitServing(t)
	await(t, func() error { return in.balancer.expectPassing(s.Nodes...) })
	return in
}

// On the host network a successor has the ports at once, so nothing needs the delay.
const noDelay = "node.deregistrationDelaySeconds=0"

func (s *site) nodeMode(t *testing.T) *installation {
	in := s.install(t, noDelay, "addresses.mode=Node", "addresses.nodePorts={8000-8999}")
	s.applySite(t)
	for _, node := range s.Nodes {
		in.through[node] = s.at(node.IPv4)
	}
	in.world = inTurn(in.through[s.Nodes[0]], in.through[s.Nodes[1]])
	in.awaitServing(t)
	return in
}

// poolMode gives the Gateway an on-link address, and a routed one for each node to receive.
func (s *site) poolMode(t *testing.T) *installation {
	in := s.install(t, noDelay, "addresses.mode=Pool", install.Prefixes("addresses.pool", cluster.RoutedPool),
		install.Prefixes("addresses.staticPool", cluster.OnLinkPool, cluster.Unrouted))
	onLink, routed := cluster.OnLinkPool.Addr().Next(), cluster.Unrouted.Addr()
	addresses := []netip.Addr{onLink}
	for _, node := range s.Nodes {
		routed = routed.Next()
		rig.Must(t, s.Route(t.Context(), netip.PrefixFrom(routed, 32), node))
		addresses, in.through[node] = append(addresses, routed), s.at(routed)
	}
	s.applySite(t, addresses...)
	in.pool = true
	in.addSpare(t)
	in.world = inTurn(s.at(onLink), in.through[s.Nodes[0]], in.through[s.Nodes[1]])
	in.awaitServing(t)
	await(t, func() error { return expectStatus(s.at(onLink), webHost, "200") })
	return in
}

// spareGateway carries no load. It has the only address that the controller chooses.
const spareGateway = `apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: spare}
spec: {gatewayClassName: sluice, listeners: [{name: http, protocol: HTTP, port: 80}]}
`

func (s *site) addSpare(t *testing.T) {
	s.apply(t, spareGateway)
	s.awaitSpareAddresses(t, 1)
}

func (s *site) awaitSpareAddresses(t *testing.T, want int) {
	t.Helper()
	for _, node := range s.Nodes {
		await(t, func() error {
			routes, err := node.Run(t.Context(), "ip", "route", "show", "table", "local", "root", cluster.RoutedPool.String())
			if err == nil && strings.Count(routes, "local ") != want {
				return fmt.Errorf("%s has %q, want %d addresses", node, routes, want)
			}
			return err
		})
	}
}

func (s *site) at(ip netip.Addr) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address) // without one, the dial fails
		return s.Client.DialContext(ctx, network, net.JoinHostPort(ip.String(), port))
	}
}

func inTurn(dialers ...dialer) dialer {
	var turn atomic.Uint64
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		return dialers[turn.Add(1)%uint64(len(dialers))](ctx, network, address)
	}
}

// awaitServing waits until each node serves every flow of the load.
func (in *installation) awaitServing(t *testing.T) {
	t.Helper()
	await(t, func() error {
		var gateway gatewayv1.Gateway
		if err := in.api.Get(t.Context(), named("stress"), &gateway); err != nil {
			return err
		}
		programmed := meta.FindStatusCondition(gateway.Status.Conditions, "Programmed")
		if programmed == nil || programmed.Status != "True" || programmed.ObservedGeneration != gateway.Generation {
			return fmt.Errorf("the Gateway is not programmed: %v", programmed)
		}
		return nil
	})
	for _, node := range in.Nodes {
		await(t, func() error { return tryFlows(in.mix(in.through[node])...) })
	}
}
