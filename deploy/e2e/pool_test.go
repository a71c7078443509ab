//go:build e2e

package e2e

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
)

var (
	staticPools = []netip.Prefix{cluster.RoutedPoolV6, cluster.OnLinkPool, cluster.OnLinkPoolV6}
	poolValues  = []string{
		"addresses.mode=Pool",
		install.Prefixes("addresses.pool", cluster.RoutedPool),
		install.Prefixes("addresses.staticPool", staticPools...),
	}
)

// A poolSite has Sluice in Pool mode, where the tests that hold in any mode run too.
type poolSite struct {
	*site
	web netip.Addr // the routed address of the Gateway web
}

func (s *site) poolMode(t *testing.T) {
	s.describeOnFailure(t)
	s.helmInstall(t, poolValues...)
	s.applyGateway(t, "web", onPort80)
	p := poolSite{s, s.awaitProgrammed(t, "web")[0]}

	s.checkEachNode(t, func(t *testing.T, node *cluster.Host) netip.Addr { return s.through(t, node, p.web) })
	s.run(t, "explains and diagnoses", s.diagnoses)
	s.run(t, "explains without Secrets", s.explainsWithoutSecrets)
	s.run(t, "serves a routed IPv6 address", p.routedIPv6)
	s.run(t, "follows routes and endpoints", p.followsEdits)
	s.run(t, "prefers its zone", p.prefersZone)
	s.run(t, "leaves another class alone", p.otherClass)
	s.run(t, "serves a renewed Secret", p.renewedSecret)
	s.run(t, "keeps other Secrets from the nodes", p.secretRights)
	s.run(t, "clears up after a Gateway", p.deletedGateway)
	s.run(t, "enforces an EdgePolicy", p.edgePolicy)
	s.run(t, "writes nothing when idle", p.idleController)
	s.run(t, "outlasts the controller", p.withoutController)
	s.run(t, "hides the nodes' daemons", p.hidesDaemons)
	s.run(t, "moves an on-link address", p.movesOnLinkAddress)
	s.run(t, "outlasts the API server", p.withoutAPIServer)
	s.run(t, "leaves nothing behind", s.helmUninstall)
	s.run(t, "keeps users' EdgePolicies", p.keptPolicy)
}

// atAddresses gives the fields of a Gateway that asks for its addresses.
func atAddresses(addresses ...netip.Addr) string {
	var values []string
	for _, address := range addresses {
		values = append(values, fmt.Sprintf("{value: %q}", address))
	}
	return onPort80 + ", addresses: [" + strings.Join(values, ", ") + "]"
}

func (p poolSite) routedIPv6(t *testing.T) {
	address := cluster.RoutedPoolV6.Addr().Next()
	p.applyGateway(t, "six", atAddresses(address))
	p.awaitProgrammed(t, "six")
	for _, node := range p.Nodes {
		p.checkClientAddress(t, p.through(t, node, address))
	}
}

func (p poolSite) hidesDaemons(t *testing.T) {
	p.checkDaemonsHidden(t)

	p.helmInstall(t, append(poolValues, "node.nodeSelector.no-node=has-this")...)
	must(t, p.sluice.AwaitNoPods(t.Context(), nodePods))
	p.checkDaemonsHidden(t)

	p.helmInstall(t, poolValues...)
	p.awaitAnswer(t, urlOf(p.web, 80, "/blue"), "200 blue")
}

// checkDaemonsHidden first shows that the daemons answer, and that the pool address is the node's.
func (p poolSite) checkDaemonsHidden(t *testing.T) {
	t.Helper()
	for _, node := range p.Nodes {
		if !slices.Contains(poolAddresses(t, node), p.web) || pins(t, node) == "" {
			t.Fatalf("%s has the addresses %v and the pins %q, want %s and a pin", node, poolAddresses(t, node), pins(t, node), p.web)
		}
		for network, port := range map[string]uint16{"tcp": kubeletPort, "udp": udpDaemonPort} {
			must(t, p.outside.Reach(network, netip.AddrPortFrom(node.IPv4, port)))
			must(t, p.outside.Refused(network, netip.AddrPortFrom(p.through(t, node, p.web), port)))
		}
	}
}

func (p poolSite) movesOnLinkAddress(t *testing.T) {
	addresses := []netip.Addr{cluster.OnLinkPool.Addr().Next(), cluster.OnLinkPoolV6.Addr().Next()}
	p.applyGateway(t, "on-link", atAddresses(addresses...))
	p.awaitProgrammed(t, "on-link")
	for _, address := range addresses {
		p.checkClientAddress(t, address)
	}

	lost := p.soleHolder(t, addresses[0])
	survivor := p.Nodes[1-slices.Index(p.Nodes, lost)]
	must(t, p.KillNode(t.Context(), lost))
	backend := backendOn[survivor.Name]
	for _, address := range addresses {
		p.awaitAnswer(t, urlOf(address, 80, "/"+backend), "200 "+backend)
	}

	must(t, p.StartNode(t.Context(), lost))
	p.checkClientAddress(t, p.through(t, lost, p.web)) // its pods are back
	for _, address := range addresses {
		p.checkClientAddress(t, address)
		p.soleHolder(t, address)
	}
}

func (p poolSite) soleHolder(t *testing.T, address netip.Addr) *cluster.Host {
	t.Helper()
	holders := slices.DeleteFunc(slices.Clone(p.Nodes), func(node *cluster.Host) bool {
		return !slices.Contains(poolAddresses(t, node), address)
	})
	if len(holders) != 1 {
		t.Fatalf("%s is held by %v, want one node", address, holders)
	}
	return holders[0]
}

// poolAddresses reads the local routing table, which has every address that a node takes as its own.
func poolAddresses(t *testing.T, node *cluster.Host) (addresses []netip.Addr) {
	t.Helper()
	routes := output(t, node.Command(t.Context(), "ip", "route", "show", "table", "all", "type", "local"))
	for line := range strings.Lines(routes) {
		address, _ := netip.ParseAddr(strings.Fields(line)[1]) // a prefix gives no address
		if slices.ContainsFunc(append(staticPools, cluster.RoutedPool), func(pool netip.Prefix) bool { return pool.Contains(address) }) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func pins(t *testing.T, node *cluster.Host) string {
	t.Helper()
	return output(t, node.Command(t.Context(), "find", "/sys/fs/bpf", "-path", "*/sluice/*", "-type", "f"))
}
