package cleanup

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate"
)

const own = api.DefaultNamespace

func named(namespace, name, selector string) metav1.ObjectMeta {
	set, _ := labels.ConvertSelectorToLabelsMap(selector)
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), Labels: set}
}

func nodePod(node string, hostNetwork bool) (*corev1.Pod, *api.NodeReport) {
	pod := &corev1.Pod{ObjectMeta: named(own, "pod-"+node, api.NodePodSelector), Spec: corev1.PodSpec{NodeName: node, HostNetwork: hostNetwork}}
	report := &api.NodeReport{ObjectMeta: named(own, pod.Name, ""), Spec: api.NodeReportSpec{Gateways: []api.ServedGateway{{}}}}
	report.OwnerReferences = []metav1.OwnerReference{{UID: pod.UID}}
	return pod, report
}

func programmed(class string) *gatewayv1.Gateway {
	conditions := []metav1.Condition{{Type: "Programmed", Status: metav1.ConditionTrue, Reason: "Programmed"}}
	return &gatewayv1.Gateway{
		ObjectMeta: named("shop", class, ""), Spec: gatewayv1.GatewaySpec{GatewayClassName: gatewayv1.ObjectName(class)},
		Status: gatewayv1.GatewayStatus{
			Addresses: []gatewayv1.GatewayStatusAddress{{Value: "192.0.2.1"}}, Conditions: conditions,
			Listeners: []gatewayv1.ListenerStatus{{Name: "http", Conditions: conditions}},
		},
	}
}

// installation has one of each kind that is ours, and one that is not.
func installation(more ...client.Object) client.WithWatch {
	return fake.NewClientBuilder().WithScheme(Scheme()).WithStatusSubresource(&gatewayv1.Gateway{}).WithObjects(more...).WithObjects(
		&appsv1.Deployment{ObjectMeta: named(own, api.ControllerDeployment, "")},
		&api.Placement{ObjectMeta: named(own, "ours", api.ManagedSelector)},
		&corev1.Service{ObjectMeta: named("shop", "ours", api.ManagedSelector)}, &corev1.Service{ObjectMeta: named("shop", "theirs", "")},
		&discoveryv1.EndpointSlice{ObjectMeta: named("shop", "ours", api.ManagedSelector)}, &discoveryv1.EndpointSlice{ObjectMeta: named("shop", "theirs", "")},
		&corev1.Secret{ObjectMeta: named(own, "ours", api.ManagedSelector)}, &corev1.Secret{ObjectMeta: named(own, "theirs", "")},
		&coordinationv1.Lease{ObjectMeta: named(own, "ours", api.ManagedSelector)}, &coordinationv1.Lease{ObjectMeta: named(own, "theirs", "")},
		&gatewayv1.GatewayClass{ObjectMeta: named("", "ours", ""), Spec: gatewayv1.GatewayClassSpec{ControllerName: translate.ControllerName}},
		&gatewayv1.GatewayClass{ObjectMeta: named("", "theirs", "")}, programmed("ours"), programmed("theirs"),
	).Build()
}

func run(t *testing.T, server client.Client, namespace string) (string, error) {
	var out strings.Builder
	err := Run(t.Context(), Options{Client: server, Namespace: namespace, Timeout: time.Minute, Out: &out})
	return out.String(), err
}

func expect(t *testing.T, server client.Client, want string) {
	t.Helper()
	if got, err := run(t, server, own); got != want || err != nil {
		t.Errorf("got %v after:\n%s\nwant:\n%s", err, got, want)
	}
}

const (
	stopped  = "Deleted Deployment sluice-system/sluice-controller\n"
	unplaced = "Deleted Placement sluice-system/ours\n"
	removed  = "Deleted EndpointSlice shop/ours\nDeleted Service shop/ours\nDeleted Secret sluice-system/ours\nDeleted Lease sluice-system/ours\n"
	reset    = "Reset the status of Gateway shop/ours\n"
	finished = "The API server has nothing left that Sluice made for Gateways.\n"
)

func TestRemovesWhatIsOursOnce(t *testing.T) {
	server := installation()
	expect(t, server, stopped+unplaced+removed+reset+finished)
	expect(t, server, finished)

	gateway := programmed("ours")
	if err := server.Get(t.Context(), client.ObjectKeyFromObject(gateway), gateway); err != nil {
		t.Fatal(err)
	}
	status := gateway.Status
	if status.Addresses != nil || status.Conditions[0].Reason != "Pending" || !meta.IsStatusConditionFalse(status.Listeners[0].Conditions, "Programmed") {
		t.Errorf("status: %+v", status)
	}
}

func TestWaitsForPods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		controller := &corev1.Pod{ObjectMeta: named(own, "controller", api.ControllerSelector)}
		pod, report := nodePod("one", true)
		server, start := installation(controller, pod, report), time.Now()
		go func() {
			time.Sleep(5 * time.Second)
			stillPlaced := server.Get(t.Context(), client.ObjectKey{Namespace: own, Name: "ours"}, &api.Placement{})
			ended := server.Delete(t.Context(), controller)
			time.Sleep(5 * time.Second)
			report.Spec.Gateways = nil
			if err := errors.Join(stillPlaced, ended, server.Update(t.Context(), report)); err != nil {
				t.Error(err)
			}
		}()
		expect(t, server, stopped+unplaced+removed+reset+finished)
		if took := time.Since(start); took < 10*time.Second || took > 11*time.Second {
			t.Errorf("took %s", took)
		}
	})
}

func TestGoesOnWithoutADeadNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dead, stale := nodePod("dead", true)
		crashing, _ := nodePod("crashing", true)
		failing, holding := nodePod("failing", true)
		holding.Spec = api.NodeReportSpec{HeldAddresses: 1}
		onPodNetwork, _ := nodePod("harmless", false)
		server, start := installation(&corev1.Pod{ObjectMeta: named(own, "stuck", api.ControllerSelector)}, dead, stale, crashing, failing, holding, onPodNetwork), time.Now()
		expect(t, server, stopped+"Going on, though these controller pods have not ended: stuck\n"+unplaced+
			"These nodes did not answer in time, and may still hold pool addresses: crashing, dead, failing\n"+
			"Run `sluice cleanup --host` on each of them, or reboot it.\n"+removed+reset+finished)
		if took := time.Since(start); took != time.Minute {
			t.Errorf("took %s", took)
		}
	})
}

func TestWithoutCRDsOrTheRightToLookElsewhere(t *testing.T) {
	expect(t, interceptor.NewClient(installation(), interceptor.Funcs{
		List: func(ctx context.Context, server client.WithWatch, list client.ObjectList, which ...client.ListOption) error {
			switch list.(type) {
			case *api.PlacementList, *api.NodeReportList, *gatewayv1.GatewayList, *gatewayv1.GatewayClassList:
				return &meta.NoKindMatchError{}
			case *corev1.PodList:
				if new(client.ListOptions).ApplyOptions(which).Namespace != own {
					return apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("no"))
				}
			}
			return server.List(ctx, list, which...)
		},
	}), stopped+removed+finished)
}

func TestOneRefusalStopsNothingElse(t *testing.T) {
	out, err := run(t, interceptor.NewClient(installation(), interceptor.Funcs{
		Delete: func(ctx context.Context, server client.WithWatch, object client.Object, how ...client.DeleteOption) error {
			if _, is := object.(*corev1.Service); is {
				return errors.New("protected")
			}
			return server.Delete(ctx, object, how...)
		},
	}), own)
	if err == nil || err.Error() != "delete Service shop/ours: protected" || !strings.HasSuffix(out, "Deleted Lease sluice-system/ours\n"+reset) {
		t.Errorf("got %v after:\n%s", err, out)
	}
}

func TestWrongNamespaceRemovesNothing(t *testing.T) {
	out, err := run(t, installation(&corev1.Pod{ObjectMeta: named(own, "controller", api.ControllerSelector)}), "typo")
	if out != "" || err == nil || !strings.Contains(err.Error(), "--namespace "+own) {
		t.Errorf("got %v after:\n%s", err, out)
	}
}
