//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sluice.dev/sluice/deploy/e2e/install"
)

// plainManifest uses kubectl alone, and brings in the standard CRDs a few at a time.
func (s *site) plainManifest(t *testing.T) {
	s.describeOnFailure(t)
	s.run(t, "is not ready before its first sync", s.notReadyWithoutCRDs)
	s.run(t, "serves without the optional kinds", s.withoutOptionalKinds)
	s.run(t, "watches a kind that comes late", s.lateKind)
	s.run(t, "refuses a misspelt policy", s.misspeltPolicy)
	s.run(t, "leaves nothing behind", s.removeManifest)
}

func (s *site) notReadyWithoutCRDs(t *testing.T) {
	must(t, install.CRDs(t.Context(), s.Cluster, install.Standard, "gatewayclasses"))
	s.kubectl(t, "apply", "-f", "../install.yaml")
	s.awaitField(t, "pods "+inSluice+" --selector="+nodePods, "{.items[*].status.phase}", "Running Running")
	for _, node := range s.Nodes {
		admin, url := s.adminOf(t, node)
		await(t, func() error { return admin.Expect(url+"/healthz", "200") })
		must(t, admin.Expect(url+"/readyz", "503"))
	}
}

func (s *site) withoutOptionalKinds(t *testing.T) {
	must(t, install.CRDs(t.Context(), s.Cluster, install.Standard, "gateways", "httproutes", "referencegrants"))
	must(t, s.sluice.AwaitPods(t.Context()))
	s.applyGateway(t, "web", "listeners: [{name: http, protocol: HTTP, port: 80}, {name: tcp, protocol: TCP, port: 9000}]")
	s.playLoadBalancer(t, "web")
	s.awaitProgrammed(t, "web")
	s.awaitAnswer(t, urlOf(balancerAddress, 80, "/green"), "200 green")
}

const tcpRoute = `
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: web, sectionName: tcp}]
  rules: [{backendRefs: [{name: blue, port: 80}]}]
`

func (s *site) lateKind(t *testing.T) {
	must(t, install.CRDs(t.Context(), s.Cluster, install.Standard, "tcproutes"))
	s.apply(t, tcpRoute)
	s.awaitAnswer(t, urlOf(balancerAddress, 9000, "/"), "200 blue")
	s.awaitField(t, "tcproute/web", `{.status.parents[*].conditions[?(@.type=="Accepted")].status}`, "True")
}

const policyCRD = "edgepolicies.sluice.dev"

// misspeltPolicy asks for no validation. Only client-side apply then loses a field beside a known one.
func (s *site) misspeltPolicy(t *testing.T) {
	for serverSide, c := range map[bool]struct{ fields, want string }{
		false: {"acess: {allow: []}", "needs at least one of"},
		true:  {"acess: {allow: []}\n  limits: {requestBodySize: 1Mi}", "field not declared in schema"},
	} {
		cmd := s.ControlPlane.Command(t.Context(), "kubectl", "apply", "--validate=false", fmt.Sprint("--server-side=", serverSide), "-f", "-")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(lockFormat, c.fields))
		if text, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(text), c.want) {
			t.Errorf("%s: got %s (%v), want %s", c.fields, text, err, c.want)
		}
	}
}

func (s *site) removeManifest(t *testing.T) {
	s.kubectl(t, "apply", "-f", "../cleanup.yaml")
	s.kubectl(t, "wait", inSluice, timeoutFlag, "--for=condition=Complete", "job/sluice-cleanup")
	s.checkNothingLeft(t)
	s.apply(t, lockFormat, "access: {allow: []}")
	s.kubectl(t, "delete", "--ignore-not-found", timeoutFlag, "--selector=!gateway.networking.k8s.io/policy", "-f", "../cleanup.yaml", "-f", "../install.yaml")
	s.keptPolicy(t)
	if left := s.kubectl(t, "get", "--ignore-not-found", "--output=name", "-f", "../cleanup.yaml", "-f", "../install.yaml"); !strings.HasSuffix(left, "/"+policyCRD) || strings.Contains(left, "\n") {
		t.Errorf("want only the EdgePolicy CRD left, but there is:\n%s", left)
	}
	s.kubectl(t, "delete", timeoutFlag, "crd", policyCRD) // as Helm would not take it over
}
