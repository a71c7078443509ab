package provision

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"sluice.dev/sluice/controller/api"
)

func (c *cluster) expectNodes(gateway name, want ...string) {
	c.t.Helper()
	c.settle()
	var got []string
	for _, node := range c.ObservationOf(gateway).Nodes {
		got = append(got, fmt.Sprint(node.Name, node.Addresses, node.Served.Generation))
	}
	equal(c.t, "nodes", got, want)
}

func TestNodeSpeaksThroughItsNewestReadyPod(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		old := nodePod("old", "one")
		time.Sleep(time.Second)
		successor := nodePod("new", "one")
		old.Finalizers = []string{"example.com/hold"}
		c.create(old, nodeAt("one", "10.1.0.1"))
		c.create(reportOf(old, web), reportOf(successor, web)) // the second has no owner yet
		c.demand(web, demandOf(web))
		c.create(successor)
		edit(c, reportOf(successor), func(r *api.NodeReport) { r.Spec.Gateways[0].Generation = 2 })
		c.expectNodes(web, "one[] 0")
		edit(c, reportOf(successor), func(r *api.NodeReport) { r.OwnerReferences[0].UID = successor.UID })
		c.expectNodes(web, "one[] 2")
		edit(c, successor, func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse })
		c.expectNodes(web, "one[] 0")
		c.delete(old)
		c.expectNodes(web)
	})
}

func TestReportTouchesOnlyWhatChanged(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		pod := nodePod("a", "one")
		c.create(pod)
		c.create(reportOf(pod, web, blog))
		c.demand(web, demandOf(web))
		c.demand(blog, demandOf(blog))
		c.settle()
		edit(c, reportOf(pod), func(r *api.NodeReport) { r.Spec.Gateways[1].Generation++ })
		equal(t, "touched", c.step(), []name{blog})
		edit(c, reportOf(pod), func(r *api.NodeReport) { r.Spec.Gateways = reportOf(pod, web).Spec.Gateways })
		equal(t, "touched", c.step(), []name{blog})
	})
}

func TestNodeModeAddresses(t *testing.T) {
	inCluster(t, nodeMode, func(c *cluster) {
		first, second, public := nodePod("a", "one"), nodePod("b", "two"), nodeAt("two", "10.1.0.2")
		public.Status.Addresses = append(public.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "192.0.2.2"})
		c.create(first, second, public)
		c.create(reportOf(first, web), reportOf(second, web))
		c.demand(web, demandOf(web))
		c.expectNodes(web, "one[] 0", "two[192.0.2.2] 0")
		c.create(nodeAt("one", "10.1.0.1"))
		c.expectNodes(web, "one[10.1.0.1] 0", "two[192.0.2.2] 0")
		equal(t, "endpoints", len(sole[*discoveryv1.EndpointSlice](c).Endpoints), 2)
		edit(c, reportOf(second), func(r *api.NodeReport) { r.Spec.Gateways[0].Ports = nil })
		c.expectWrites("patch EndpointSlice")
		equal(t, "endpoints", sole[*discoveryv1.EndpointSlice](c).Endpoints, batchesOf(parseIPs([]string{"10.1.0.1"}))[0].endpoints)
	})
}
