package cluster

import (
	"fmt"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/controller/objects"
)

const (
	fullMeta = `{namespace: ns, name: a, resourceVersion: "7", creationTimestamp: "2026-01-01T00:00:00Z", generation: 3, uid: u,
		labels: {kubernetes.io/service-name: s, team: t}, annotations: {k: v}, managedFields: [{manager: m}], finalizers: [f]}`
	keptMeta = `namespace: ns, name: a, resourceVersion: "7", creationTimestamp: "2026-01-01T00:00:00Z"`
)

var trimCases = map[string]struct{ body, wantMeta, wantBody string }{
	"Namespace": {"status: {phase: Active}", "labels: {kubernetes.io/service-name: s, team: t}", ""},
	"Service": {
		"spec: {type: ExternalName, ports: [{port: 80}], ipFamilies: [IPv6], selector: {k: v}}, status: {conditions: [{type: T}]}",
		"", "spec: {type: ExternalName, ports: [{port: 80}], ipFamilies: [IPv6], selector: {k: v}}",
	},
	"EndpointSlice": {
		`addressType: IPv4, ports: [{port: 80}], endpoints: [{addresses: [10.0.0.1], conditions: {ready: true}, nodeName: one,
			hints: {forZones: [{name: z}]}, targetRef: {name: p, uid: u, resourceVersion: "5"}, hostname: h}]`,
		"labels: {kubernetes.io/service-name: s}",
		`addressType: IPv4, ports: [{port: 80}], endpoints: [{addresses: [10.0.0.1], conditions: {ready: true}, nodeName: one,
			hints: {forZones: [{name: z}]}, targetRef: {name: p, uid: u}}]`,
	},
	"GatewayClass":     {"spec: {controllerName: c}, status: {conditions: [{type: T}]}", "generation: 3", "spec: {controllerName: c}"},
	"Gateway":          {"spec: {gatewayClassName: c}, status: {conditions: [{type: T}]}", "generation: 3, uid: u", "spec: {gatewayClassName: c}"},
	"HTTPRoute":        {"spec: {hostnames: [h]}, status: {parents: [{controllerName: c}]}", "generation: 3", "spec: {hostnames: [h]}"},
	"GRPCRoute":        {"spec: {hostnames: [h]}, status: {parents: [{}]}", "generation: 3", "spec: {hostnames: [h]}"},
	"TLSRoute":         {"spec: {hostnames: [h]}, status: {parents: [{}]}", "generation: 3", "spec: {hostnames: [h]}"},
	"TCPRoute":         {"spec: {rules: [{name: r}]}, status: {parents: [{}]}", "generation: 3", "spec: {rules: [{name: r}]}"},
	"UDPRoute":         {"spec: {rules: [{name: r}]}, status: {parents: [{}]}", "generation: 3", "spec: {rules: [{name: r}]}"},
	"ListenerSet":      {"spec: {parentRef: {name: g}}, status: {conditions: [{}]}", "generation: 3", "spec: {parentRef: {name: g}}"},
	"BackendTLSPolicy": {"spec: {options: {k: v}}, status: {ancestors: [{}]}", "generation: 3", "spec: {options: {k: v}}"},
	"ConfigMap":        {"data: {ca.crt: a, k: v}, binaryData: {b: YQ==}", "", "data: {ca.crt: a}"},
	"Secret":           {"type: Opaque, data: {tls.crt: YQ==, tls.key: Yg==, k: Yw==}", "", "data: {tls.crt: YQ==, tls.key: Yg==}"},
	"EdgePolicy":       {"spec: {access: {allow: []}}, status: {ancestors: [{}]}", "generation: 3", "spec: {access: {allow: []}}"},
	"Placement":        {"spec: {addresses: [192.0.2.1]}", "generation: 3", "spec: {addresses: [192.0.2.1]}"},
	"ReferenceGrant":   {"spec: {to: [{kind: Service}]}", "", "spec: {to: [{kind: Service}]}"},
}

func TestTrim(t *testing.T) {
	for _, kind := range kindsFor(Options{}) {
		t.Run(kind.Kind, func(t *testing.T) {
			c, ok := trimCases[kind.Kind]
			if !ok {
				t.Fatal("no case for this kind")
			}
			got := kind.trim(decode(t, kind, fullMeta, c.body))
			if want := decode(t, kind, "{"+keptMeta+", "+c.wantMeta+"}", c.wantBody); !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
			if again := kind.trim(got); !reflect.DeepEqual(again, got) {
				t.Errorf("a reflector may trim twice, which gave %+v", again)
			}
		})
	}
}

func decode(t *testing.T, kind kind, metadata, body string) objects.Object {
	t.Helper()
	object := kind.object.DeepCopyObject().(objects.Object)
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{metadata: %s, %s}", metadata, body), object); err != nil {
		t.Fatal(err)
	}
	return object
}
