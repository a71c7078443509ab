package provision

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
)

func TestLoadBalancer(t *testing.T) {
	options := serviceMode
	options.Service = ServiceOptions{Annotations: map[string]string{"scheme": "internal"}, LoadBalancerClass: "lb", SourceRanges: prefixes("10.0.0.0/8")}
	inCluster(t, options, func(c *cluster) {
		demand := demandOf(web)
		demand.Labels = map[string]string{"team": "a", api.ManagedByLabel: "me", gatewayv1.GatewayNameLabelKey: "other"}
		demand.Annotations = map[string]string{"scheme": "public", "note": "b", api.OwnedAnnotation: "label:theirs"}
		c.demand(web, demand)
		c.expectWrites("create Placement", "create Service")
		service := sole[*corev1.Service](c)
		equal(t, "name", service.Name, "web-sluice")
		equal(t, "owner", metav1.GetControllerOf(service).UID, demand.UID)
		equal(t, "labels", service.Labels, map[string]string{
			"team": "a", api.ManagedByLabel: api.Manager, gatewayv1.GatewayNameLabelKey: "web", gatewayv1.GatewayClassNameLabelKey: "sluice",
		})
		equal(t, "annotations", service.Annotations["scheme"]+service.Annotations["note"], "internalb")
		equal(t, "spec", service.Spec, corev1.ServiceSpec{
			Type: "LoadBalancer", ExternalTrafficPolicy: "Local", LoadBalancerClass: new("lb"), LoadBalancerSourceRanges: []string{"10.0.0.0/8"},
			Ports: []corev1.ServicePort{{Name: "tcp-80", Port: 80, Protocol: "TCP", TargetPort: intstr.FromInt32(c.placementOf(web).Ports[0].TargetPort)}},
		})
		contains(t, c.ObservationOf(web).Unassigned, "waiting for a load balancer")

		edit(c, service, func(s *corev1.Service) {
			s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "192.0.2.1"}, {Hostname: "lb.example"}}
		})
		equal(t, "touched", c.step(), []name{web})
		equal(t, "addresses", c.ObservationOf(web).LoadBalancer, []string{"192.0.2.1", "lb.example"})
		equal(t, "cause", c.ObservationOf(web).Unassigned, "")

		c.options.Service.LoadBalancerClass = ""
		c.restart()
		c.expectWrites("rehearse Service", "delete Service", "create Service")
	})
}

func TestServiceStaysUntilItsReplacementWouldBeAccepted(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		c.demand(web, demandOf(web))
		c.settle()
		first := sole[*corev1.Service](c)
		c.setAdmit(func(_ context.Context, object client.Object) error {
			if service, is := object.(*corev1.Service); is && service.Spec.LoadBalancerClass != nil {
				return errors.New("no such class")
			}
			return nil
		})
		c.options.Service.LoadBalancerClass = "typo"
		c.restart()
		c.settle()
		equal(t, "Service", sole[*corev1.Service](c).UID, first.UID)
		contains(t, c.ObservationOf(web).Unassigned, "no such class")
		c.setAdmit(nil)
		c.expectWrites("rehearse Service", "delete Service", "create Service")
	})
}

func TestServiceThatLostItsLabelsBetweenLeaders(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		c.create(nodePod("a", "one", "10.0.0.1"))
		c.demand(web, demandOf(web))
		c.settle()
		edit(c, sole[*corev1.Service](c), func(s *corev1.Service) { s.Labels = nil })
		time.Sleep(time.Second)
		copied := sole[*corev1.Service](c)
		copied.Name, copied.ResourceVersion = "x-users-copy", ""
		c.create(copied)
		c.restart()
		c.expectWrites("patch Service")
	})
}

func TestServiceOfTheGatewaysFormerControllerIsLeftAlone(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		theirs := &corev1.Service{ObjectMeta: named("shop", "web-sluice")}
		theirs.OwnerReferences = controlledBy(gatewayKind, &metav1.ObjectMeta{Name: web.Name, UID: demandOf(web).UID})
		c.create(theirs)
		c.demand(web, demandOf(web))
		c.expectWrites("create Placement", "create Service")
	})
}

func TestWhatOthersSetSurvives(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		demand := demandOf(web)
		demand.Labels, demand.Annotations = map[string]string{"team": "a"}, map[string]string{"note": "b"}
		c.demand(web, demand)
		c.settle()
		edit(c, sole[*corev1.Service](c), func(s *corev1.Service) {
			s.Labels["theirs"], s.Annotations["theirs"], s.Finalizers = "x", "y", []string{"example.com/lb"}
			s.Spec.Ports[0].NodePort, s.Spec.LoadBalancerIP, s.Spec.LoadBalancerClass = 30080, "192.0.2.1", new("default")
		})
		c.expectWrites()
		demand.Labels, demand.Annotations, demand.Ports = nil, nil, tcp(79, 80)
		c.demand(web, demand)
		c.restart()
		c.expectWrites("patch Placement", "patch Service")
		s := sole[*corev1.Service](c)
		equal(t, "ours", s.Labels["team"]+s.Annotations["note"], "")
		equal(t, "theirs", []any{s.Labels["theirs"], s.Annotations["theirs"], s.Finalizers[0], s.Spec.Ports[1].NodePort, s.Spec.LoadBalancerIP, *s.Spec.LoadBalancerClass},
			[]any{"x", "y", "example.com/lb", int32(30080), "192.0.2.1", "default"})
	})
}

func TestDriftIsPutBack(t *testing.T) {
	for what, change := range map[string]func(*corev1.Service){
		"selector":    func(s *corev1.Service) { s.Spec.Selector = map[string]string{"a": "b"} },
		"target port": func(s *corev1.Service) { s.Spec.Ports[0].TargetPort.IntVal = 9901 },
		"policy":      func(s *corev1.Service) { s.Spec.ExternalTrafficPolicy = "Cluster" },
		"ranges":      func(s *corev1.Service) { s.Spec.LoadBalancerSourceRanges = []string{"0.0.0.0/0"} },
		"metadata":    func(s *corev1.Service) { s.Labels, s.Annotations, s.OwnerReferences = nil, nil, nil },
		"owner":       func(s *corev1.Service) { s.OwnerReferences[0].Name = "another" },
	} {
		t.Run(what, func(t *testing.T) {
			inCluster(t, serviceMode, func(c *cluster) {
				c.create(nodePod("a", "one", "10.0.0.1"))
				c.demand(web, demandOf(web))
				c.settle()
				want := sole[*corev1.Service](c)
				edit(c, want.DeepCopy(), change)
				c.expectWrites("patch Service")
				got := sole[*corev1.Service](c)
				got.ResourceVersion = want.ResourceVersion
				equal(t, "service", got, want)
			})
		})
	}
}

func TestForeignServiceIsLeftAlone(t *testing.T) {
	inCluster(t, poolMode("192.0.2.0/24"), func(c *cluster) {
		foreign := &corev1.Service{ObjectMeta: named("shop", "web-sluice")}
		c.step()
		c.create(foreign)
		c.demand(web, demandOf(web))
		c.Settle() // before the watch has shown it
		time.Sleep(time.Minute)
		c.expectWrites("create Placement", "create Service", "create EndpointSlice")
		services := stored[*corev1.Service](c)
		equal(t, "version of theirs", services[0].ResourceVersion, foreign.ResourceVersion)
		equal(t, "slice's Service", sole[*discoveryv1.EndpointSlice](c).Labels[discoveryv1.LabelServiceName], services[1].Name)
		c.delete(foreign)
		c.restart()
		c.expectWrites()
	})
}

func TestGatewaysWhoseServiceNamesCollide(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		for gateway, class := range map[string]string{"a-b": "c", "a": "b-c"} {
			demand := demandOf(name{Name: gateway})
			demand.Class = class
			c.demand(name{Namespace: "shop", Name: gateway}, demand)
		}
		c.expectWrites("create Placement", "create Placement", "create Service", "create Service")
		c.restart()
		c.expectWrites()
	})
}

func TestRecreatedGatewayWaitsForTheOldLoadBalancerToGo(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		c.demand(web, demandOf(web))
		c.settle()
		edit(c, sole[*corev1.Service](c), func(s *corev1.Service) { s.Finalizers = []string{"example.com/lb"} })
		c.demand(web, nil)
		c.expectWrites("delete Placement", "delete Service")
		c.demand(web, demandOf(web))
		c.expectWrites("create Placement")
		equal(t, "cause", c.ObservationOf(web).Unassigned, "waiting for its Service")
		old := sole[*corev1.Service](c)
		old.Finalizers = nil
		must(t, c.server.Update(t.Context(), old))
		c.expectWrites("create Service")
	})
}

func TestRefusedService(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		c.setAdmit(func(_ context.Context, object client.Object) error {
			if object.GetNamespace() == web.Namespace {
				return errors.New("exceeded quota")
			}
			return nil
		})
		c.demand(web, demandOf(web))
		c.demand(blog, demandOf(blog))
		if writes := c.settle(); len(writes) > 15 {
			t.Errorf("no back-off: %d writes", len(writes))
		}
		equal(t, "cause", c.ObservationOf(web).Unassigned, "cannot write Service web-sluice: exceeded quota")
		equal(t, "the other's Service", sole[*corev1.Service](c).Namespace, blog.Namespace)
		equal(t, "log lines", strings.Count(c.logged.String(), "exceeded quota"), 1)
		c.setAdmit(nil)
		c.expectWrites("create Service")
		contains(t, c.ObservationOf(web).Unassigned, "waiting for a load balancer")
	})
}

func TestOutageIsNoFaultOfTheGateway(t *testing.T) {
	inCluster(t, poolMode("192.0.2.0/24"), func(c *cluster) {
		c.setAdmit(func(context.Context, client.Object) error { return &url.Error{Err: errors.New("connection refused")} })
		c.demand(web, demandOf(web))
		c.settle()
		equal(t, "cause", c.ObservationOf(web).Unassigned, "")
		c.setAdmit(nil)
		time.Sleep(5 * time.Second)
		equal(t, "name", sole[*corev1.Service](c).Name, "web-sluice")
	})
}

func TestWebhookThatUndoesAField(t *testing.T) {
	options := serviceMode
	options.Service.LoadBalancerClass = "ours"
	inCluster(t, options, func(c *cluster) {
		c.setAdmit(func(_ context.Context, object client.Object) error {
			if service, is := object.(*corev1.Service); is {
				service.Spec.LoadBalancerClass = new("theirs")
			}
			return nil
		})
		c.demand(web, demandOf(web))
		c.step()
		first := sole[*corev1.Service](c)
		c.settle()
		c.restart()
		c.settle()
		equal(t, "Service", sole[*corev1.Service](c).UID, first.UID)
		contains(t, c.ObservationOf(web).Unassigned, "admission webhook")
	})
}

func TestOtherServiceTypes(t *testing.T) {
	options := serviceMode
	options.Service = ServiceOptions{Type: corev1.ServiceTypeClusterIP, LoadBalancerClass: "lb", SourceRanges: prefixes("10.0.0.0/8")}
	inCluster(t, options, func(c *cluster) {
		c.demand(web, demandOf(web, "192.0.2.1"))
		c.settle()
		service := sole[*corev1.Service](c)
		equal(t, "spec", service.Spec, corev1.ServiceSpec{Type: "ClusterIP", Ports: service.Spec.Ports})
		edit(c, service, func(s *corev1.Service) { s.Spec.ClusterIPs = []string{"10.96.0.9"} })
		c.expectWrites()
		equal(t, "addresses", c.ObservationOf(web).LoadBalancer, []string{"10.96.0.9"})
		contains(t, c.ObservationOf(web).Unusable, "cannot ask for 192.0.2.1")
	})
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long, seen := strings.Repeat("a", 53), map[string]bool{}
	for _, gateway := range []string{"web", "1st", "a.b", "a-b", long + "." + long, long + "." + long + "b", long + "-" + long, long + "abc", long + "abcd"} {
		for try := range 3 {
			got := serviceName(gateway, "sluice", try)
			if problems := validation.IsDNS1035Label(got); problems != nil || seen[got] {
				t.Errorf("%s gives the Service %s: %v", gateway, got, problems)
			}
			seen[got] = true
		}
		equal(t, "problems of the label", validation.IsValidLabelValue(labelValue(gateway)), nil)
	}
}
