package provision

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/api"
)

func refuse[T client.Object](cause string) func(context.Context, client.Object) error {
	return func(_ context.Context, object client.Object) error {
		if _, is := object.(T); is {
			return errors.New(cause)
		}
		return nil
	}
}

func TestLifeOfAGateway(t *testing.T) {
	for _, options := range []Options{serviceMode, poolMode("192.0.2.0/24"), nodeMode} {
		t.Run(string(options.Plan.Mode), func(t *testing.T) {
			inCluster(t, options, func(c *cluster) {
				pod, demand := nodePod("a", "one", "10.0.0.1"), demandOf(web)
				demand.Secrets = []name{{Namespace: "shop", Name: "tls"}}
				c.create(pod, nodeAt("one", "10.1.0.1"), &corev1.Secret{ObjectMeta: named("shop", "tls")})
				c.create(reportOf(pod, web))
				c.demand(web, demand)
				c.expectWrites("create Placement", "create Service", "create EndpointSlice", "create Secret")
				c.demand(web, demand)
				c.expectWrites()
				c.restart()
				c.expectWrites()

				deletes := []string{"delete Placement", "delete Service", "delete EndpointSlice", "delete Secret"}
				c.demand(web, nil)
				c.expectWrites(deletes...)
				c.demand(web, demand)
				c.settle()
				clear(c.demands) // while no controller runs
				c.restart()
				c.expectWrites(deletes...)
			})
		})
	}
}

func TestUnservableGatewayKeepsWhatItHad(t *testing.T) {
	options := serviceMode
	options.Plan.StaticPools = prefixes("192.0.2.0/24")
	inCluster(t, options, func(c *cluster) {
		good, bad := demandOf(web, "192.0.2.7"), demandOf(web)
		bad.Ports, bad.AnyAddress = nil, false
		c.demand(web, bad)
		c.expectWrites()
		c.demand(web, good)
		c.expectWrites("create Placement", "create Service")
		c.demand(web, bad)
		c.expectWrites()
		c.restart()
		c.expectWrites()
		c.demand(web, good)
		c.expectWrites()
		equal(t, "loadBalancerIP", sole[*corev1.Service](c).Spec.LoadBalancerIP, "192.0.2.7")
	})
}

func TestAddressPassesOnlyOnceTheServerHasDroppedIt(t *testing.T) {
	inCluster(t, poolMode("192.0.2.0/24"), func(c *cluster) {
		youngest := name{Namespace: "a", Name: "a"}
		for _, gateway := range []name{web, blog, youngest} {
			c.demand(gateway, demandOf(gateway, "192.0.2.7"))
			time.Sleep(time.Second)
		}
		c.settle()
		equal(t, "cause", c.ObservationOf(blog).Unusable, "192.0.2.7 belongs to another Gateway")

		c.setAdmit(func(_ context.Context, object client.Object) error {
			if object.GetName() == api.LocalName(web) {
				return errors.New("unavailable")
			}
			return nil
		})
		c.demand(web, nil)
		c.settle()
		equal(t, "addresses meanwhile", c.placementOf(blog).Addresses, nil)
		c.setAdmit(nil)
		c.settle()
		equal(t, "addresses", c.placementOf(blog).Addresses, []string{"192.0.2.7"})
		equal(t, "cause", c.ObservationOf(blog).Unusable, "")
		equal(t, "the youngest's addresses", c.placementOf(youngest).Addresses, nil)
	})
}

func TestAddressOfAWriteInFlightIsNotGivenAway(t *testing.T) {
	inCluster(t, poolMode("192.0.2.7/32"), func(c *cluster) {
		arrive := make(chan struct{})
		c.setAdmit(func(_ context.Context, object client.Object) error {
			if object.GetName() == api.LocalName(web) {
				<-arrive
			}
			return nil
		})
		c.demand(web, demandOf(web))
		c.step()
		c.demand(web, nil)
		c.demand(blog, demandOf(blog))
		c.step()
		c.step()
		meanwhile := c.ObservationOf(blog).Unassigned
		close(arrive)
		equal(t, "cause", meanwhile, "the pool has no free IPv4 address")
		c.settle()
		equal(t, "placement", sole[*api.Placement](c).Spec, api.PlacementSpec{Gateway: api.GatewayRef(blog), Addresses: []string{"192.0.2.7"}})
		equal(t, "cause", c.ObservationOf(blog).Unassigned, "")
	})
}

func TestOverlappingPlacementsLeaveTheAddressToTheOlder(t *testing.T) {
	inCluster(t, poolMode("192.0.2.6/31"), func(c *cluster) {
		for _, gateway := range []name{web, blog} {
			spec := api.PlacementSpec{Gateway: api.GatewayRef(gateway), Addresses: []string{"192.0.2.7", "nonsense"}}
			c.create(&api.Placement{ObjectMeta: named(api.DefaultNamespace, api.LocalName(gateway)), Spec: spec})
			c.demand(gateway, demandOf(gateway))
			time.Sleep(time.Second)
		}
		c.settle()
		equal(t, "the older's", c.placementOf(web).Addresses, []string{"192.0.2.7"})
		equal(t, "the younger's", c.placementOf(blog).Addresses, []string{"192.0.2.6"})
	})
}

func TestNewPlan(t *testing.T) {
	inCluster(t, poolMode("192.0.2.7/32"), func(c *cluster) {
		c.create(nodePod("a", "one", "10.0.0.1"))
		c.demand(web, demandOf(web))
		c.settle()
		c.options.Plan = poolMode("198.51.100.7/32", "2001:db8::7/128").Plan
		c.restart()
		c.expectWrites("patch Placement", "patch EndpointSlice", "create EndpointSlice")
		equal(t, "addresses", c.placementOf(web).Addresses, []string{"198.51.100.7", "2001:db8::7"})
		equal(t, "endpoint", stored[*discoveryv1.EndpointSlice](c)[1].Endpoints[0].Addresses, []string{"2001:db8::7"})

		c.options.Plan = serviceMode.Plan
		c.restart()
		c.settle()
		service, slice := sole[*corev1.Service](c), sole[*discoveryv1.EndpointSlice](c)
		equal(t, "addresses", c.placementOf(web).Addresses, nil)
		equal(t, "headless", isHeadless(service), false)
		equal(t, "slice's owner", slice.OwnerReferences[0].UID, service.UID)
		if _, hidden := slice.Labels[corev1.IsHeadlessService]; hidden {
			t.Error("kube-proxy would not see the slice")
		}
	})
}

func TestPlacementIsPutBack(t *testing.T) {
	inCluster(t, poolMode("192.0.2.0/24"), func(c *cluster) {
		c.demand(web, demandOf(web))
		c.step()
		want := c.placementOf(web)
		c.delete(sole[*api.Placement](c)) // before the watch has shown it
		c.settle()
		equal(t, "placement", c.placementOf(web), want)
		edit(c, sole[*api.Placement](c), func(p *api.Placement) { p.Spec.Addresses = []string{"192.0.2.1"} })
		c.expectWrites("patch Placement")
		equal(t, "placement", c.placementOf(web), want)
	})
}

func TestHostPorts(t *testing.T) {
	inCluster(t, nodeMode, func(c *cluster) {
		holder := func(name, node string, protocol corev1.Protocol) *corev1.Pod {
			containers := []corev1.Container{{Ports: []corev1.ContainerPort{{HostPort: 80, Protocol: protocol}}}}
			return &corev1.Pod{ObjectMeta: named("other", name), Spec: corev1.PodSpec{NodeName: node, Containers: containers}}
		}
		first, second := holder("a", "two", "TCP"), holder("b", "two", "TCP")
		c.create(first, second, holder("c", "one", ""), holder("d", "three", "UDP"), holder("e", "", "TCP"))
		c.demand(web, demandOf(web))
		c.settle()
		equal(t, "nodes", c.placementOf(web).Ports[0].ExceptNodes, []string{"one", "two"})
		c.delete(first)
		c.expectWrites()
		edit(c, second, func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded })
		c.expectWrites("patch Placement")
		equal(t, "nodes", c.placementOf(web).Ports[0].ExceptNodes, []string{"one"})
	})
}
