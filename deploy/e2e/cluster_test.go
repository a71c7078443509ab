//go:build e2e

package e2e

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
	"sluice.dev/sluice/deploy/e2e/traffic"
)

// A site is the cluster that the tests share, with the pod blue on node1 and green on node2.
type site struct {
	*cluster.Cluster
	sluice  *install.Sluice
	outside *traffic.Client
}

// backendOn names each node's backend, and its Service.
var backendOn = map[string]string{"node1": "blue", "node2": "green"}

// TestCluster's subtests each install Sluice and remove it, so any can run alone.
func TestCluster(t *testing.T) {
	s := newSite(t)
	s.run(t, "PlainManifest", s.plainManifest) // first, as it needs a cluster with no CRDs
	must(t, install.CRDs(t.Context(), s.Cluster, install.Standard))
	s.run(t, "ServiceMode", s.serviceMode)
	s.run(t, "NodeMode", s.nodeMode)
	s.run(t, "PoolMode", s.poolMode)
}

func newSite(t *testing.T) *site {
	c, err := cluster.Start(t.Context(), filepath.Join(t.TempDir(), "cluster"))
	must(t, err)
	t.Cleanup(func() { must(t, c.Down()) })
	s := &site{Cluster: c, outside: traffic.NewClient(c.Client)}
	for _, node := range c.Nodes {
		s.kubectl(t, "label", "node", node.Name, "topology.kubernetes.io/zone=zone-of-"+node.Name)
	}
	s.kubectl(t, "apply", "-f", "testdata/backends.yaml", "-f", "testdata/daemons.yaml")
	s.sluice, err = install.Load(t.Context(), c)
	must(t, err)
	s.kubectl(t, "rollout", "status", timeoutFlag, "-f", "testdata/daemons.yaml")
	s.kubectl(t, "wait", timeoutFlag, "--for=condition=Ready", "pod/blue", "pod/green")
	return s
}

// run goes no further after a failure, which leaves the cluster in no known state.
func (s *site) run(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	if !t.Run(name, test) {
		t.FailNow()
	}
}

// describeOnFailure is for the test that installs Sluice.
func (s *site) describeOnFailure(t *testing.T) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(install.Describe(context.Background(), s.Cluster))
		}
	})
}

// helmInstall leaves out the pauses that a real load balancer needs.
func (s *site) helmInstall(t *testing.T, values ...string) {
	t.Helper()
	must(t, s.sluice.Install(t.Context(), append(values, "node.deregistrationDelaySeconds=0", "node.minReadySeconds=0")...))
}

func (s *site) helmUninstall(t *testing.T) {
	must(t, s.sluice.Uninstall(t.Context()))
	s.checkNothingLeft(t)
}

// checkNothingLeft looks while the Gateways still exist, as their going would
// take their Services along.
func (s *site) checkNothingLeft(t *testing.T) {
	if left := s.kubectl(t, "get", "services,endpointslices,secrets,leases", "--all-namespaces", "--selector", managedBySluice, "--output=name"); left != "" {
		t.Errorf("left in the cluster:\n%s", left)
	}
	for _, node := range s.Nodes {
		if addresses := poolAddresses(t, node); len(addresses) > 0 {
			t.Errorf("left on %s: %v", node, addresses)
		}
		if pins := pins(t, node); pins != "" {
			t.Errorf("left on %s: %s", node, pins)
		}
	}
	status := s.get(t, "gateways", `{.items[*].status.conditions[?(@.type=="Programmed")].status} {.items[*].status.addresses[*].value}`)
	if strings.Contains(status, "True") || strings.ContainsAny(status, ".:") {
		t.Errorf("Gateways that nothing serves are programmed, or have addresses: %s", status)
	}
	s.kubectl(t, "delete", "gateways,httproutes,tcproutes", "--all")
}
