//go:build e2e

package e2e

import "testing"

const manualServiceFormat = `
apiVersion: v1
kind: Service
metadata: {name: manual}
spec:
  ports: [{name: http, port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: manual, labels: {kubernetes.io/service-name: manual}}
addressType: IPv4
ports: [{name: http, port: 3000}]
endpoints: [%s]
`

// endpoint is an entry of manualServiceFormat, hinted for a node's zone.
func (s *site) endpoint(t *testing.T, pod, node string) string {
	t.Helper()
	return "{addresses: [" + s.get(t, "pod/"+pod, "{.status.podIP}") + "], hints: {forZones: [{name: zone-of-" + node + "}]}}"
}

func (p poolSite) url(path string) string { return urlOf(p.web, 80, path) }

// awaitOnly waits for an answer, which must then be the only one.
func (p poolSite) awaitOnly(t *testing.T, path, want string) {
	t.Helper()
	p.awaitAnswer(t, p.url(path), want)
	for range 20 {
		must(t, p.outside.Expect(p.url(path), want))
	}
}

func (p poolSite) followsEdits(t *testing.T) {
	p.apply(t, manualServiceFormat, p.endpoint(t, "blue", "node1"))
	p.applyRoute(t, "/first", "manual")
	p.awaitOnly(t, "/first", "200 blue")

	p.applyRoute(t, "/second", "manual")
	p.awaitOnly(t, "/second", "200 blue")
	must(t, p.outside.Expect(p.url("/first"), "404"))

	p.apply(t, manualServiceFormat, p.endpoint(t, "green", "node1"))
	p.awaitOnly(t, "/second", "200 green")

	p.kubectl(t, "delete", "httproute", "extra")
	p.awaitOnly(t, "/second", "404")
}

// prefersZone hints each pod for the other node, which nothing but the hint would choose.
func (p poolSite) prefersZone(t *testing.T) {
	p.apply(t, manualServiceFormat, p.endpoint(t, "blue", "node2")+", "+p.endpoint(t, "green", "node1"))
	p.applyRoute(t, "/zone", "manual")
	for i, want := range []string{"200 green", "200 blue"} {
		p.through(t, p.Nodes[i], p.web)
		p.awaitOnly(t, "/zone", want)
	}
}

func (p poolSite) otherClass(t *testing.T) {
	p.kubectl(t, "apply", "-f", "testdata/classes.yaml")
	p.awaitProgrammed(t, "ours")
	for _, object := range []string{"gatewayclass/theirs", "gateway/theirs"} {
		if writers := p.get(t, object+" --show-managed-fields", "{.metadata.managedFields[*].manager}"); writers != "kubectl-client-side-apply" {
			t.Errorf("%s was written by %s", object, writers)
		}
	}
	if services := p.get(t, servicesOf("theirs"), "{.items[*].metadata.name}"); services != "" {
		t.Errorf("their Gateway got the Service %s", services)
	}
}
