//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

var monitoringValues = []string{
	"accessLog.enabled=true", "monitoring.podMonitor.enabled=true", "monitoring.alerts.enabled=true", "monitoring.dashboard.enabled=true",
}

const operatorKindFormat = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  names: {kind: %[1]s, plural: %[2]ss}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// addOperatorKinds lets the chart make the Prometheus Operator's objects. Nothing checks or reads them.
func (s *site) addOperatorKinds(t *testing.T) {
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		s.apply(t, operatorKindFormat, kind, strings.ToLower(kind))
	}
	s.kubectl(t, "wait", timeoutFlag, "--for=condition=Established", "crd", "--all")
}

// isObserved is for Node mode with the monitoringValues.
func (s *site) isObserved(t *testing.T) {
	node := s.Nodes[0]
	s.awaitAnswer(t, urlOf(node.IPv4, 80, "/blue/observed"), "200 blue")
	series := `sluice_requests_total{gateway="default/web",route_kind="HTTPRoute",route="default/web",backend="default/blue",code="200"}`
	awaitText(t, func() (string, error) {
		answer, err := s.outside.Get(urlOf(node.IPv4, 9901, "/metrics"))
		return answer.Body, err
	}, series)
	must(t, s.outside.Expect(urlOf(node.IPv4, 9901, "/debug/config"), "403"))

	pod := s.get(t, fmt.Sprintf("pods %s --selector=%s --field-selector=spec.nodeName=%s", inSluice, nodePods, node), "{.items[*].metadata.name}")
	s.awaitOutput(t, "logs "+pod, `"path":"/blue/observed"`, fmt.Sprintf(`"client":"%s"`, s.Client.IPv4), `"route":"default/web"`)
	s.awaitOutput(t, "exec "+pod+" -- /sluice probe /debug/config", `"route": "default/web"`, s.get(t, "pod/blue", "{.status.podIP}"))
	s.awaitOutput(t, "exec deployment/sluice-controller -- /sluice probe /debug/pprof/goroutine?debug=1", "goroutine profile")
}

// awaitOutput runs kubectl in Sluice's namespace.
func (s *site) awaitOutput(t *testing.T, arguments string, parts ...string) {
	t.Helper()
	awaitText(t, func() (string, error) { return s.Kubectl(t.Context(), strings.Fields(inSluice+" "+arguments)...) }, parts...)
}
