package provision

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/api"
)

func TestSlicesMirrorTheNodePods(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		pod, lookalike, other := nodePod("a", "one", "10.0.0.1", "fd00::1"), nodePod("b", "one", "10.0.0.2"), nodePod("c", "one", "10.0.0.3")
		pod.Finalizers, lookalike.Namespace, other.Labels = []string{"example.com/hold"}, "shop", nil
		c.create(pod, lookalike, other, nodePod("no-address", "two"))
		c.demand(web, demandOf(web))
		c.settle()
		expect := func(ready, serving, terminating bool) {
			t.Helper()
			for i, ip := range []string{"10.0.0.1", "fd00::1"} {
				slice := stored[*discoveryv1.EndpointSlice](c)[i]
				equal(t, "port", *slice.Ports[0].Port, c.placementOf(web).Ports[0].TargetPort)
				equal(t, "endpoints", slice.Endpoints, []discoveryv1.Endpoint{{
					Addresses: []string{ip}, NodeName: new("one"), TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: "a", UID: pod.UID},
					Conditions: discoveryv1.EndpointConditions{Ready: &ready, Serving: &serving, Terminating: &terminating},
				}})
			}
		}
		expect(true, true, false)
		c.delete(pod)
		c.expectWrites("patch EndpointSlice", "patch EndpointSlice")
		expect(false, true, true)
		edit(c, pod, func(p *corev1.Pod) { p.Status.Conditions = nil })
		c.settle()
		expect(false, false, true)
	})
}

func TestLargeClusterAndGateway(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		demand := demandOf(web)
		for i := range maxSliceEndpoints + 5 {
			c.create(nodePod(fmt.Sprintf("pod-%03d", i), fmt.Sprint(i), fmt.Sprintf("10.0.0.%d", i+1)))
			demand.Ports = append(demand.Ports, tcp(int32(1000+i))...)
		}
		c.demand(web, demand)
		c.settle()
		var sizes [][2]int
		for _, slice := range stored[*discoveryv1.EndpointSlice](c) {
			sizes = append(sizes, [2]int{len(slice.Ports), len(slice.Endpoints)})
		}
		equal(t, "ports and endpoints", sizes, [][2]int{{100, 100}, {100, 5}, {6, 100}, {6, 5}})
		c.delete(nodePod("pod-000", ""))
		c.expectWrites("patch EndpointSlice", "patch EndpointSlice")
		c.restart()
		c.expectWrites()
	})
}

func TestSlicesOfOthersAreLeftAlone(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		slice := &discoveryv1.EndpointSlice{ObjectMeta: named("shop", "web-sluice-x7k2p")}
		slice.Labels = map[string]string{api.ManagedByLabel: api.Manager, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"}
		c.create(slice)
		c.expectWrites()
	})
}

func TestStuckSlicesHoldUpNothingElse(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		c.setAdmit(func(ctx context.Context, object client.Object) error {
			if _, is := object.(*discoveryv1.EndpointSlice); is {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		c.create(nodePod("a", "one", "10.0.0.1"), &corev1.Secret{ObjectMeta: named("shop", "tls")})
		for i := range 20 {
			c.demand(name{Namespace: "many", Name: fmt.Sprint(i)}, demandOf(web))
		}
		c.step()
		c.step()
		demand := demandOf(web)
		demand.Secrets = []name{{Namespace: "shop", Name: "tls"}}
		c.demand(web, demand)
		c.step()
		equal(t, "slices were being written", slices.Contains(c.writes, "create EndpointSlice"), true)
		equal(t, "ports placed", len(c.placementOf(web).Ports), 1)
		equal(t, "secrets", len(stored[*corev1.Secret](c)), 2)
	})
}

func TestRefusedSliceShows(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		c.setAdmit(refuse[*discoveryv1.EndpointSlice]("denied"))
		c.create(nodePod("a", "one", "10.0.0.1"))
		c.demand(web, demandOf(web))
		c.settle()
		equal(t, "cause", c.ObservationOf(web).Unassigned, "cannot write EndpointSlice web-sluice-ipv4-0-0: denied")
	})
}
