//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A scenario is one node, two pods and a client, each in a network namespace.
type scenario struct {
	*controlPlane
	sluice, crds, cgroup string // paths

	node        *process
	nodeAddress netip.Addr
	client      *client
	blue, green netip.Addr
}

func (s *scenario) startNode() {
	s.node = start(s.owner, exec.Command(s.sluice, "node", "--node-name", "one",
		"--kubeconfig", s.path("sluice.kubeconfig"), "--cgroup", s.cgroup, "--admin", adminAddress))
}

func (s *scenario) installCRDs(t *testing.T, resources ...string) {
	t.Helper()
	for _, resource := range resources {
		s.kubectl(t, "apply", "--server-side", "-f", filepath.Join(s.crds, "gateway.networking.k8s.io_"+resource+".yaml"))
	}
	s.kubectl(t, "wait", "--for=condition=Established", "crd", "--all")
}

// zonesFormat puts the node and the first pod in one zone, and the second pod in another.
const zonesFormat = `
apiVersion: v1
kind: Node
metadata: {name: one, labels: {topology.kubernetes.io/zone: east}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints:
  - {addresses: [%s], hints: {forZones: [{name: east}]}}
  - {addresses: [%s], hints: {forZones: [{name: west}]}}
`

const endpointSliceFormat = `
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [%s], conditions: {ready: true}}]
`

// setEndpoint makes pod the only endpoint of the namespace's Service web.
func (s *scenario) setEndpoint(t *testing.T, namespace string, pod netip.Addr) {
	t.Helper()
	s.apply(t, namespace, fmt.Sprintf(endpointSliceFormat, pod))
}

func (s *scenario) apply(t *testing.T, namespace, manifests string) {
	t.Helper()
	cmd := s.kubectlCommand("apply", "--namespace", namespace, "-f", "-")
	cmd.Stdin = strings.NewReader(manifests)
	output(t, cmd)
}

// setPath edits the route of testdata/route.yaml.
func (s *scenario) setPath(t *testing.T, path string) {
	t.Helper()
	s.kubectl(t, "patch", "httproute", "web", "--type=json", "--patch",
		fmt.Sprintf(`[{"op": "replace", "path": "/spec/rules/0/matches/0/path/value", "value": %q}]`, path))
}

func (s *scenario) url(portAndPath string) string {
	return "http://" + s.nodeAddress.String() + portAndPath
}

func (s *scenario) awaitAnswer(t *testing.T, portAndPath, want string) {
	t.Helper()
	s.node.await(t, func() error { return s.client.expect(s.url(portAndPath), want) })
}

func (s *scenario) refused(port string) error {
	answer, err := s.client.fetch(s.url(port))
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	}
	return errors.Join(fmt.Errorf("port %s was not refused, and answered %q", port, answer), err)
}
