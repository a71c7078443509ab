package admission

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	gatewayAPI = "apiVersion: gateway.networking.k8s.io/v1, "
	route      = gatewayAPI + "kind: HTTPRoute, metadata: {name: r}, "
	gateway    = gatewayAPI + "kind: Gateway, metadata: {name: g}, "
	service    = "apiVersion: v1, kind: Service, metadata: {name: s}, "
	slice      = "apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: e}, "
)

func unmarshal(t *testing.T, fields string, into any) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), into); err != nil {
		t.Fatal(err)
	}
}

func admit(t *testing.T, fields string) Verdict {
	t.Helper()
	var manifest map[string]any
	unmarshal(t, fields, &manifest)
	return Admit(manifest)
}

func TestDefaults(t *testing.T) {
	for given, want := range map[string]string{
		route + "spec: {parentRefs: [{name: g}], rules: [{backendRefs: [{name: s, port: 80}], filters: null}]}": gatewayAPI + `kind: HTTPRoute,
			metadata: {name: r, namespace: default},
			spec: {parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: g}], rules: [{
				matches: [{path: {type: PathPrefix, value: /}}],
				backendRefs: [{group: "", kind: Service, name: s, port: 80, weight: 1}]}]}`,

		`apiVersion: gateway.networking.k8s.io/v1beta1, kind: Gateway, status: {anything: 1},
			metadata: {name: g, namespace: ns, creationTimestamp: "2024-01-02T03:04:05Z", resourceVersion: "9", generation: 3, managedFields: [{}]},
			spec: {gatewayClassName: c, listeners: [{name: l, port: 80, protocol: HTTP}]}`: gatewayAPI + `kind: Gateway,
			metadata: {name: g, namespace: ns, creationTimestamp: "2024-01-02T03:04:05Z"},
			spec: {gatewayClassName: c, listeners: [{name: l, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Same}}}]}`,

		"apiVersion: v1, kind: Namespace, metadata: {name: ns, namespace: x, labels: {kubernetes.io/metadata.name: other}}": `
			apiVersion: v1, kind: Namespace, metadata: {name: ns, labels: {kubernetes.io/metadata.name: ns}}`,

		service + "spec: {ports: [{port: 80}]}": `apiVersion: v1, kind: Service, metadata: {name: s, namespace: default},
			spec: {type: ClusterIP, sessionAffinity: None, ports: [{port: 80, targetPort: 80, protocol: TCP}]}`,

		slice + "addressType: IPv6, ports: [{port: 80}], endpoints: [{addresses: ['::1']}]": `apiVersion: discovery.k8s.io/v1, kind: EndpointSlice,
			metadata: {name: e, namespace: default},
			addressType: IPv6, ports: [{name: "", port: 80, protocol: TCP}], endpoints: [{addresses: ['::1']}]`,
	} {
		verdict := admit(t, given)
		if verdict.Object == nil {
			t.Fatalf("%s: %v", given, verdict.Errors)
		}
		wanted := reflect.New(reflect.TypeOf(verdict.Object).Elem()).Interface()
		unmarshal(t, want, wanted)
		if !reflect.DeepEqual(verdict.Object, wanted) {
			t.Errorf("got %+v\nwant %+v", verdict.Object, wanted)
		}
	}
}

func TestEveryVersionGivesTheV1Type(t *testing.T) {
	for name, load := range customKinds() {
		for apiVersion, k := range load() {
			object, _ := k.decode(map[string]any{"apiVersion": apiVersion, "kind": name})
			if got := reflect.TypeOf(object).String(); got != "*v1."+name && name != edgePolicyKind {
				t.Errorf("%s %s gives a %s", apiVersion, name, got)
			}
		}
	}
}

func TestUnrelatedKindsAreIgnored(t *testing.T) {
	for _, fields := range []string{
		"apiVersion: v1, kind: Pod", "apiVersion: vault.x-k8s.io/v1, kind: Secret", "apiVersion: apps/v1, kind: Deployment", "apiVersion: networking.k8s.io/v1, kind: Ingress",
		"apiVersion: networking.istio.io/v1, kind: Gateway", "apiVersion: serving.knative.dev/v1, kind: Service",
		"apiVersion: gateway.envoyproxy.io/v1alpha1, kind: EnvoyProxy",
	} {
		if verdict := admit(t, fields); verdict.Object != nil || verdict.Errors != nil {
			t.Errorf("%s: got %+v", fields, verdict)
		}
	}
}

func TestOversizedCollectionIsRefusedWithoutALookInside(t *testing.T) {
	labels := ""
	for i := range 100 {
		labels += fmt.Sprintf("k%d: 1,", i)
	}
	for fields, want := range map[string]string{
		route + "spec: {rules: [{matches: [" + strings.Repeat("1,", 100) + "]}]}": "spec.rules[0].matches: Too many: 100: must have at most 64 items",
		gateway + "spec: {infrastructure: {labels: {" + labels + "}}}":            "spec.infrastructure.labels: Too many: 100: must have at most 8 items",
	} {
		if err := errors.Join(admit(t, fields).Errors...); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const listeners = gateway + "spec: {gatewayClassName: c, listeners: "
	for _, c := range []struct{ fields, want string }{
		{gatewayAPI + "kind: HttpRoute", `has no kind "HttpRoute"`},
		{"apiVersion: gateway.networking.k8s.io/v1alpha2, kind: GRPCRoute", `supported values: "gateway.networking.k8s.io/v1"`},
		{"apiVersion: gateway.networking.k8s.io/v1alpha2, kind: TCPRoute, metadata: {name: r}, spec: {}", "spec.rules: Required value"},
		{gatewayAPI + "kind: TLSRoute, metadata: {name: r}, spec: {rules: [{backendRefs: [{name: s, port: 1}]}]}", "spec.hostnames: Required value"},
		{"apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XMesh", "Sluice does not serve XMesh"},
		{"apiVersion: gateway.networking.k8s.io/v2, kind: HTTPRoute", `supported values: "gateway.networking.k8s.io/v1", "gateway.networking.k8s.io/v1beta1"`},
		{"apiVersion: gateway.networking.k8.io/v1, kind: HTTPRoute", "apiVersion: Unsupported value"},
		{"apiVersion: networking.k8s.io/v1, kind: Gateway", "apiVersion: Unsupported value"},
		{"apiVersion: v1, kind: EndpointSlice", "apiVersion: Unsupported value"},
		{"apiVersion: v1, kind: Servce", `has no kind "Servce"`},

		{gatewayAPI + "kind: HTTPRoute, spec: {}", "metadata.name: Required value"},
		{gatewayAPI + "kind: HTTPRoute, metadata: {name: r, labels: {a: 'b c'}}, spec: {hostnames: 1}", "metadata.labels: Invalid value"},
		{gatewayAPI + "kind: HTTPRoute, metadata: {name: r, namespace: 1}, spec: {}", "metadata.namespace: Invalid value: must be of type string"},
		{gatewayAPI + "kind: HTTPRoute, metadata: {name: r, label: {}}, spec: {}", `unknown field "metadata.label"`},
		{route, "spec: Required value"},
		{route + "spec: {rules: [{backendRef: []}]}", `unknown field "spec.rules[0].backendRef"`},
		{route + "spec: {rules: [{matches: [{method: get}]}]}", `spec.rules[0].matches[0].method: Unsupported value: "get"`},
		{route + "spec: {rules: [{backendRefs: [{name: s}]}]}", "Must have port for Service reference"},
		{route + "spec: {rules: [{matches: [{headers: [{name: a, value: b}, {name: a, value: c}]}]}]}", "spec.rules[0].matches[0].headers[1]: Duplicate value"},
		{listeners + "[{name: l, port: 0, protocol: HTTP}]}", "spec.listeners[0].port: Invalid value: 0"},
		{listeners + "[{name: a, port: 80, protocol: HTTP}, {name: b, port: 80, protocol: HTTP}]}", "must be unique for each listener"},

		{service + "spec: {}", "spec.ports: Required value"},
		{service + "spec: {type: ExternalName}", "spec.externalName: Required value"},
		{service + "spec: {type: Headless, clusterIP: None}", "spec.type: Unsupported value"},
		{service + "spec: {clusterIP: None, trafficDistribution: Near}", "spec.trafficDistribution: Unsupported value"},
		{service + "spec: {ports: [{port: '80'}]}", "spec.ports.port: Invalid value: must be of type int32, not string"},
		{service + "spec: {ports: [{Port: 80}]}", `unknown field "spec.ports[0].Port"`},
		{service + "spec: {ports: [{port: 65536}]}", "spec.ports[0].port: Invalid value"},
		{service + "spec: {ports: [{port: 80, targetPort: '8080'}]}", "spec.ports[0].targetPort: Invalid value"},
		{service + "spec: {ports: [{port: 80, protocol: HTTP}]}", "spec.ports[0].protocol: Unsupported value"},
		{service + "spec: {ports: [{port: 80, appProtocol: 'a b'}]}", "spec.ports[0].appProtocol: Invalid value"},
		{service + "spec: {ports: [{port: 80}, {port: 81, name: b}]}", "spec.ports[0].name: Required value"},
		{service + "spec: {ports: [{port: 80, name: a}, {port: 80, name: b}]}", "spec.ports[1]: Duplicate value"},

		{slice, "addressType: Unsupported value"},
		{slice + "addressType: IPv4, ports: [{port: 80}, {port: 81}]", "ports[1].name: Duplicate value"},
		{slice + "addressType: IPv4, ports: [{port: -1}]", "ports[0].port: Invalid value"},
		{slice + "addressType: IPv4, endpoints: [{}]", "endpoints[0].addresses: Required value"},
		{slice + "addressType: IPv4, endpoints: [" + strings.Repeat("{},", 1001) + "]", "endpoints: Too many"},
		{slice + "addressType: IPv4, endpoints: [{addresses: ['::1']}]", "must be an IPv4 address"},
		{slice + "addressType: IPv6, endpoints: [{addresses: [localhost]}]", "must be an IPv6 address"},
		{slice + "addressType: IPv6, endpoints: [{addresses: ['fe80::1']}]", "link-local"},
	} {
		verdict := admit(t, c.fields)
		if err := errors.Join(verdict.Errors...); verdict.Object != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200s:\ngot %v\nwant %q", c.fields, err, c.want)
		}
	}
}
