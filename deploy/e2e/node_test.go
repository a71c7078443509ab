//go:build e2e

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"sluice.dev/sluice/bpf/bpftest"
)

func TestNode(t *testing.T) {
	installed(t, "kube-apiserver", kubernetesTools)
	installed(t, "kubectl", kubernetesTools)
	sluice, etcd, crds := buildSluice(t), buildEtcd(t), standardCRDs(t)

	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		outside := sandbox.NewPeer(t)
		s := &scenario{
			controlPlane: newControlPlane(t, outside.HostIPv4), sluice: sluice, crds: crds, cgroup: sandbox.Cgroup,
			nodeAddress: outside.HostIPv4, client: clientIn(t, outside),
			blue: startPod(t, sandbox, "blue"), green: startPod(t, sandbox, "green"),
		}
		s.startEtcd(etcd)
		s.startNode()

		// Each step builds on those before it.
		_ = t.Run("is not ready without an API server", s.withoutAPIServer) &&
			t.Run("is not ready without the CRDs", s.withoutCRDs) &&
			t.Run("is ready after the first sync", s.firstSync) &&
			t.Run("serves an applied route", s.applyRoute) &&
			t.Run("steers and takes the fast path", s.countBPF) &&
			t.Run("follows an edit", s.editRoute) &&
			t.Run("follows an endpoint", s.moveEndpoint) &&
			t.Run("leaves another class alone", s.otherClass) &&
			t.Run("follows grants and namespace labels", s.crossNamespace) &&
			t.Run("watches a CRD that comes late", s.lateCRD) &&
			t.Run("prefers its zone", s.zoneHints) &&
			t.Run("outlasts the API server", s.outage) &&
			t.Run("follows deletions", s.deleteRouteAndGateway) &&
			t.Run("stops cleanly", s.terminate)
	})
}

func (s *scenario) withoutAPIServer(t *testing.T) {
	s.node.awaitLog(t, "waiting for the API server")
	s.node.await(t, func() error { return localClient.expect(adminURL+"/healthz", "200") })
	must(t, localClient.expect(adminURL+"/readyz", "503"))
}

func (s *scenario) withoutCRDs(t *testing.T) {
	s.startAPIServer(t)
	s.node.awaitLog(t, "waiting for the Gateway API CRDs")
	must(t, localClient.expect(adminURL+"/readyz", "503"))
}

func (s *scenario) firstSync(t *testing.T) {
	s.installCRDs(t, "gatewayclasses", "gateways", "httproutes", "referencegrants")
	s.node.awaitLog(t, "cannot read this node's zone")
	s.node.awaitLog(t, "cannot list resource")
	must(t, localClient.expect(adminURL+"/readyz", "503"))

	s.kubectl(t, "apply", "-f", "testdata/rbac.yaml")
	s.node.await(t, func() error { return localClient.expect(adminURL+"/readyz", "200") })
}

func (s *scenario) applyRoute(t *testing.T) {
	s.kubectl(t, "apply", "-f", "testdata/route.yaml")
	s.setEndpoint(t, "default", s.blue)
	s.awaitAnswer(t, ":80/first", "200 blue")
	must(t, s.client.expect(s.url(":80/second"), "404"))
}

// countBPF has to repeat itself, as an endpoint is on TCP until it has been probed.
func (s *scenario) countBPF(t *testing.T) {
	for _, series := range bpfCounters {
		before := metric(t, series)
		s.node.await(t, func() error {
			must(t, s.client.expect(s.url(":80/first"), "200 blue"))
			if metric(t, series) <= before {
				return fmt.Errorf("%s stays at %v", series, before)
			}
			return nil
		})
	}
}

func (s *scenario) editRoute(t *testing.T) {
	s.setPath(t, "/second")
	s.awaitAnswer(t, ":80/second", "200 blue")
	must(t, s.client.expect(s.url(":80/first"), "404"))
}

func (s *scenario) moveEndpoint(t *testing.T) {
	s.setEndpoint(t, "default", s.green)
	s.awaitAnswer(t, ":80/second", "200 green")
	for range 20 {
		must(t, s.client.expect(s.url(":80/second"), "200 green"))
	}
}

func (s *scenario) otherClass(t *testing.T) {
	s.kubectl(t, "apply", "-f", "testdata/classes.yaml")
	s.awaitAnswer(t, ":8002/", "200 green")
	must(t, s.refused(":8001"))
}

func (s *scenario) crossNamespace(t *testing.T) {
	s.kubectl(t, "apply", "-f", "testdata/namespaces.yaml")
	s.setEndpoint(t, "store", s.blue)
	s.awaitAnswer(t, ":8003/", "404")
	s.kubectl(t, "label", "namespace", "team", "gateway=shared")
	s.awaitAnswer(t, ":8003/", "500")
	s.kubectl(t, "apply", "-f", "testdata/grant.yaml")
	s.awaitAnswer(t, ":8003/", "200 blue")
	s.kubectl(t, "delete", "-f", "testdata/grant.yaml")
	s.awaitAnswer(t, ":8003/", "500")
}

func (s *scenario) lateCRD(t *testing.T) {
	s.kubectl(t, "apply", "--server-side", "-f", s.crds)
	s.kubectl(t, "wait", "--for=condition=Established", "crd", "--all")
	s.kubectl(t, "apply", "-f", "testdata/tcproute.yaml")
	s.awaitAnswer(t, ":8004/", "200 green")
}

// zoneHints restarts the node, which by now has the right to read its zone.
func (s *scenario) zoneHints(t *testing.T) {
	s.apply(t, "default", fmt.Sprintf(zonesFormat, s.blue, s.green))
	s.node.stop(t, syscall.SIGTERM)
	s.startNode()
	s.awaitAnswer(t, ":8002/", "200")
	for range 20 {
		must(t, s.client.expect(s.url(":8002/"), "200 blue"))
	}
	s.setEndpoint(t, "default", s.green)
	s.awaitAnswer(t, ":8002/", "200 green")
}

func (s *scenario) outage(t *testing.T) {
	stopTraffic := s.client.keepExpecting(s.url(":8002/"), "200 green")
	defer func() { must(t, stopTraffic()) }()

	s.apiServer.stop(t, syscall.SIGKILL)
	s.node.awaitLog(t, "lost the API server")
	must(t, s.client.expect(s.url(":80/second"), "200 green"))
	must(t, localClient.expect(adminURL+"/readyz", "200"))

	s.startAPIServer(t)
	s.setPath(t, "/third")
	s.awaitAnswer(t, ":80/third", "200 green")
	s.node.awaitLog(t, "the API server is back")
}

func (s *scenario) deleteRouteAndGateway(t *testing.T) {
	s.kubectl(t, "delete", "httproute", "web")
	s.awaitAnswer(t, ":80/third", "404")
	s.kubectl(t, "delete", "gateway", "web")
	s.node.await(t, func() error { return s.refused(":80") })
	must(t, s.client.expect(s.url(":8002/"), "200 green"))
}

func (s *scenario) terminate(t *testing.T) {
	s.node.stop(t, syscall.SIGTERM)
	if state := s.node.cmd.ProcessState; !state.Success() {
		t.Errorf("sluice ended with %v", state)
	}
	must(t, s.refused(":8002"))
}
