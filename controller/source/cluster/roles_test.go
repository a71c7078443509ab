package cluster

import (
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"

	"sluice.dev/sluice/controller/api"
)

func startSynced(t *testing.T, options Options) (*fakeAPIServer, *run) {
	server := newFakeAPIServer(t)
	server.installCRDs()
	server.endLists("")
	r := startWith(t, server, options)
	r.expect()
	return server, r
}

func TestEachRoleAsksOnlyForWhatItNeeds(t *testing.T) {
	const never, own = "never asked", "/namespaces/sluice-system/"
	for options, selectors := range map[Options]map[string]string{
		{}: {"/api/v1/secret": never, "/api/v1" + own + "secret": api.ManagedSelector, "/apis/" + sluiceV1 + "/placement": never, "/api/v1/pod": never},
		{Role: Controller}: {
			"/api/v1/secret": "type!=helm.sh/release.v1", "/apis/discovery.k8s.io/v1/endpointslice": api.ManagedSelector,
			"/api/v1/pod": never, "/api/v1" + own + "pod": api.NodePodSelector, "/apis/" + sluiceV1 + own + "nodereport": "",
		},
		{Role: Controller, HostPorts: true}: {"/api/v1/pod": ""},
	} {
		server, _ := startSynced(t, options)
		for path, want := range selectors {
			got := never
			if query, ok := server.asked.Load(path); ok {
				got = query.(url.Values).Get("labelSelector") + query.(url.Values).Get("fieldSelector")
			}
			if got != want {
				t.Errorf("%+v, %s: got %q, want %q", options, path, got, want)
			}
		}
	}
}

func TestOnlyNodesTakeAListOfAnyAge(t *testing.T) {
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, false) // as with a server that cannot stream lists
	for role, want := range map[Role]string{Node: "0", Controller: ""} {
		server := newFakeAPIServer(t)
		server.installCRDs()
		startWith(t, server, Options{Role: role})
		if got := server.awaitQuery("/apis/" + gatewayV1 + "/gateway").Get("resourceVersion"); got != want {
			t.Errorf("role %d lists at version %q, want %q", role, got, want)
		}
	}
}

func TestACopyArrivesAsItsOriginal(t *testing.T) {
	server, r := startSynced(t, Options{})
	send := func(event, originalName, claimedName string) {
		secret := api.CopySecret(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: originalName}}, api.DefaultNamespace)
		secret.APIVersion, secret.Kind, secret.Annotations[api.CopyOfAnnotation] = "v1", "Secret", "shop/"+claimedName
		text, _ := json.Marshal(secret)
		server.send(event, string(text))
	}
	send("ADDED", "a", "a")
	r.expect("+Secret a")
	send("ADDED", "mislabelled", "a")
	send("DELETED", "mislabelled", "a")
	send("ADDED", "b", "b")
	r.expect("+Secret b")
	send("MODIFIED", "a", "c")
	r.expect("-Secret a")
	send("DELETED", "b", "b")
	r.expect("-Secret b")
}

func TestTheControllerGetsEveryVersionOfWhatItWrites(t *testing.T) {
	server, r := startSynced(t, Options{Role: Controller})
	for _, event := range []string{"ADDED", "MODIFIED"} {
		server.send(event, route("a", ""))
		r.expect("+HTTPRoute a")
	}
}

func TestOtherPodsMatterOnlyForTheirHostPorts(t *testing.T) {
	server, r := startSynced(t, Options{Role: Controller, HostPorts: true})
	server.send("ADDED", "{apiVersion: v1, kind: Pod, metadata: {name: plain}, spec: {containers: [{ports: [{containerPort: 80}]}]}}")
	server.send("ADDED", "{apiVersion: v1, kind: Pod, metadata: {name: ported}, spec: {initContainers: [{ports: [{hostPort: 80}]}]}}")
	r.expect("+Pod ported")
}

func TestTrimForTheController(t *testing.T) {
	const (
		ours     = "name: a, annotations: {k: v}, labels: {app.kubernetes.io/managed-by: sluice}"
		nodePod  = "namespace: own, uid: u, labels: {app.kubernetes.io/name: sluice, app.kubernetes.io/component: node}"
		podState = "phase: Running, podIPs: [{ip: a}], hostIPs: [{ip: b}]"
	)
	kinds := kindsFor(Options{Role: Controller, Namespace: "own"})
	for _, c := range []struct{ kind, meta, body, wantMeta, wantBody string }{
		{"Secret", "annotations: {k: v}", "data: {tls.key: YQ==, k: YQ==}", "", "data: {tls.key: YQ==}"},
		{"Secret", ours, "data: {k: YQ==}", ours, "data: {k: YQ==}"},
		{"Service", "uid: u, labels: {k: v}", "spec: {type: NodePort}, status: {conditions: [{}]}", "uid: u", "spec: {type: NodePort}"},
		{"Service", "annotations: {sluice.dev/owned: x}", "status: {conditions: [{}]}", "annotations: {sluice.dev/owned: x}", "status: {conditions: [{}]}"},
		{"Node", "labels: {k: v}", "status: {addresses: [{address: a}], images: [{}]}", "", "status: {addresses: [{address: a}]}"},
		{"HTTPRoute", "uid: u, managedFields: [{manager: sluice, subresource: status}]", "status: {parents: [{}]}", "uid: u", "status: {parents: [{}]}"},
		{
			"Gateway", "managedFields: [{manager: other, subresource: status}, {manager: sluice, subresource: status}]", "status: {listeners: [{}]}",
			"managedFields: [{manager: sluice, subresource: status}]", "status: {listeners: [{}]}",
		},
		{
			"Pod", nodePod, "spec: {nodeName: one, containers: [{image: i}]}, status: {" + podState + ", conditions: [{type: Initialized}, {type: Ready, status: 'True', reason: r}]}",
			nodePod, "spec: {nodeName: one}, status: {" + podState + ", conditions: [{type: Ready, status: 'True'}]}",
		},
		{
			"Pod", "uid: u", "spec: {containers: [{image: i, ports: [{hostPort: 1}, {containerPort: 2}]}]}, status: {" + podState + "}",
			"", "spec: {containers: [{ports: [{hostPort: 1}]}]}, status: {phase: Running}",
		},
	} {
		k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.Kind == c.kind })]
		got, want := k.trim(k.trim(decode(t, k, "{"+c.meta+"}", c.body))), decode(t, k, "{"+c.wantMeta+"}", c.wantBody)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}
