//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"syscall"
	"testing"
)

// A scenario is one node, two pods and a client, each in a network namespace.
type scenario struct {
	*controlPlane
	crds        string
	node        *process
	nodeAddress netip.Addr
	client      *client
	blue, green netip.Addr
}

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
	cmd := s.kubectlCommand("apply", "--namespace", namespace, "-f", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(endpointSliceFormat, pod))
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
