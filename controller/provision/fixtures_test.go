package provision

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate"
)

var (
	web  = name{Namespace: "shop", Name: "web"}
	blog = name{Namespace: "press", Name: "blog"}

	serviceMode = Options{Plan: address.Plan{Mode: address.Service}}
	nodeMode    = Options{Plan: address.Plan{Mode: address.Node}}
)

func poolMode(pools ...string) Options {
	return Options{Plan: address.Plan{Mode: address.Pool, Pools: prefixes(pools...)}}
}

func prefixes(texts ...string) (all address.Prefixes) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func tcp(numbers ...int32) (ports []api.Port) {
	for _, number := range numbers {
		ports = append(ports, api.Port{Number: number, Protocol: corev1.ProtocolTCP})
	}
	return ports
}

// demandOf is for port 80, on the given addresses or else on any.
func demandOf(gateway name, addresses ...string) *translate.Demand {
	return &translate.Demand{
		UID: types.UID(gateway.Name), Created: time.Now(), Class: "sluice", Ports: tcp(80),
		Addresses: parseIPs(addresses), AnyAddress: len(addresses) == 0,
	}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, CreationTimestamp: metav1.Now()}
}

func nodePod(name, node string, ips ...string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named(api.DefaultNamespace, name), Spec: corev1.PodSpec{NodeName: node}}
	pod.Labels, _ = labels.ConvertSelectorToLabelsMap(api.NodePodSelector)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, ip := range ips {
		pod.Status.PodIPs = append(pod.Status.PodIPs, corev1.PodIP{IP: ip})
	}
	return pod
}

func nodeAt(name, internalIP string) *corev1.Node {
	addresses := []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: name}, {Type: corev1.NodeInternalIP, Address: internalIP}}
	return &corev1.Node{ObjectMeta: named("", name), Status: corev1.NodeStatus{Addresses: addresses}}
}

func reportOf(pod *corev1.Pod, gateways ...name) *api.NodeReport {
	report := &api.NodeReport{ObjectMeta: named(pod.Namespace, pod.Name), Spec: api.NodeReportSpec{NodeName: pod.Spec.NodeName}}
	report.OwnerReferences = []metav1.OwnerReference{{UID: pod.UID}}
	for _, gateway := range gateways {
		report.Spec.Gateways = append(report.Spec.Gateways, api.ServedGateway{Gateway: api.GatewayRef(gateway), UID: types.UID(gateway.Name), Ports: tcp(80)})
	}
	return report
}

func (c *cluster) placementOf(gateway name) api.PlacementSpec {
	for _, placement := range stored[*api.Placement](c) {
		if placement.Name == api.LocalName(gateway) {
			return placement.Spec
		}
	}
	return api.PlacementSpec{}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !equality.Semantic.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("%q lacks %q", got, want)
	}
}
