//go:build e2e

package e2e

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
)

const (
	inSluice        = "--namespace=" + install.Namespace
	managedBySluice = "app.kubernetes.io/managed-by=sluice"
	nodePods        = "app.kubernetes.io/component=node"
	controllerPods  = "app.kubernetes.io/component=controller"
)

var timeoutFlag = "--timeout=" + cluster.Patience.String()

func (s *site) kubectl(t *testing.T, arguments ...string) string {
	t.Helper()
	text, err := s.Kubectl(t.Context(), arguments...)
	must(t, err)
	return text
}

func (s *site) apply(t *testing.T, format string, values ...any) {
	t.Helper()
	cmd := s.ControlPlane.Command(t.Context(), "kubectl", "apply", "-f", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(format, values...))
	output(t, cmd)
}

// get reads a JSONPath of what, which is kubectl get's arguments.
func (s *site) get(t *testing.T, what, path string) string {
	t.Helper()
	return s.kubectl(t, append(strings.Fields("get "+what), "--output=jsonpath="+path)...)
}

func (s *site) awaitField(t *testing.T, what, path, want string) {
	t.Helper()
	await(t, func() error {
		if got := s.get(t, what, path); got != want {
			return fmt.Errorf("%s of %s is %q, want %q", path, what, got, want)
		}
		return nil
	})
}

func await(t *testing.T, check func() error) {
	t.Helper()
	must(t, cluster.Await(t.Context(), check))
}

const gatewayFormat = `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: %[1]s}
spec: {gatewayClassName: sluice, %[2]s}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %[1]s}
spec:
  parentRefs: [{name: %[1]s}]
  rules:
    - {matches: [{path: {value: /blue}}], backendRefs: [{name: blue, port: 80}]}
    - {matches: [{path: {value: /green}}], backendRefs: [{name: green, port: 80}]}
`

const onPort80 = "listeners: [{name: http, protocol: HTTP, port: 80}]"

// applyGateway makes a Gateway with these fields, and a route to each backend under its name.
func (s *site) applyGateway(t *testing.T, name, fields string) {
	t.Helper()
	s.apply(t, gatewayFormat, name, fields)
}

const routeFormat = `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %s}
spec:
  parentRefs: [{name: web}]
  rules: [{matches: [{path: {value: %s}}], backendRefs: [{name: %s, port: 80}]}]
`

// applyRoute makes or edits one more route of the Gateway web.
func (s *site) applyRoute(t *testing.T, path, service string) {
	t.Helper()
	s.apply(t, routeFormat, "extra", path, service)
}

// awaitProgrammed gives the Gateway's addresses.
func (s *site) awaitProgrammed(t *testing.T, gateway string) (addresses []netip.Addr) {
	t.Helper()
	s.awaitField(t, "gateway/"+gateway, `{.status.conditions[?(@.type=="Programmed")].status}`, "True")
	for text := range strings.FieldsSeq(s.get(t, "gateway/"+gateway, "{.status.addresses[*].value}")) {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	if len(addresses) == 0 {
		t.Fatalf("%s is programmed, with no address", gateway)
	}
	return addresses
}

// servicesOf selects a Gateway's Services, for get.
func servicesOf(gateway string) string {
	return "services --selector=gateway.networking.k8s.io/gateway-name=" + gateway
}
