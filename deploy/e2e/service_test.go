//go:build e2e

package e2e

import (
	"fmt"
	"net/netip"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

var balancerAddress = cluster.Unrouted.Addr().Next()

func (s *site) serviceMode(t *testing.T) {
	s.describeOnFailure(t)
	s.helmInstall(t)
	s.applyGateway(t, "web", onPort80)
	s.awaitField(t, "gateway/web", `{.status.conditions[?(@.type=="Programmed")].reason}`, "AddressNotAssigned")
	s.playLoadBalancer(t, "web")
	if addresses := s.awaitProgrammed(t, "web"); len(addresses) != 1 || addresses[0] != balancerAddress {
		t.Fatalf("the Gateway has %v, want %s", addresses, balancerAddress)
	}
	s.checkEachNode(t, func(t *testing.T, node *cluster.Host) netip.Addr { return s.through(t, node, balancerAddress) })
	s.run(t, "explains and diagnoses", s.diagnoses)
	s.run(t, "leaves nothing behind", s.helmUninstall)
}

// playLoadBalancer does a cloud's part: it gives the Gateway's Service an
// address, and delivers that address's packets to a node.
func (s *site) playLoadBalancer(t *testing.T, gateway string) {
	t.Helper()
	s.awaitField(t, servicesOf(gateway), "{.items[*].spec.type}", "LoadBalancer")
	s.kubectl(t, "patch", "service", s.get(t, servicesOf(gateway), "{.items[*].metadata.name}"), "--subresource=status",
		"--patch", fmt.Sprintf(`{"status": {"loadBalancer": {"ingress": [{"ip": %q}]}}}`, balancerAddress))
	s.through(t, s.Nodes[0], balancerAddress)
}
