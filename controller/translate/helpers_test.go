package translate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

var emptyObjects = map[string]objects.Object{
	"Namespace": &corev1.Namespace{}, "Service": &corev1.Service{}, "EndpointSlice": &discoveryv1.EndpointSlice{},
	"GatewayClass": &gatewayv1.GatewayClass{}, "Gateway": &gatewayv1.Gateway{},
	"HTTPRoute": &gatewayv1.HTTPRoute{}, "ReferenceGrant": &gatewayv1.ReferenceGrant{},
	"Secret": &corev1.Secret{}, "ConfigMap": &corev1.ConfigMap{}, "ListenerSet": &gatewayv1.ListenerSet{},
	"GRPCRoute": &gatewayv1.GRPCRoute{}, "TLSRoute": &gatewayv1.TLSRoute{}, "TCPRoute": &gatewayv1.TCPRoute{},
	"UDPRoute": &gatewayv1.UDPRoute{}, "BackendTLSPolicy": &gatewayv1.BackendTLSPolicy{}, "Placement": &api.Placement{},
	"EdgePolicy": &api.EdgePolicy{},
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// decode reads manifests without validation, and with no default but the namespace.
func decode(t failer, manifests string) (all []objects.Object) {
	t.Helper()
	for document := range strings.SplitSeq(withCertificates(manifests), "\n---\n") {
		var header metav1.TypeMeta
		if err := yaml.Unmarshal([]byte(document), &header); err != nil || emptyObjects[header.Kind] == nil {
			t.Fatalf("no known kind (%v) in:\n%s", err, document)
		}
		object := emptyObjects[header.Kind].DeepCopyObject().(objects.Object)
		if err := yaml.UnmarshalStrict([]byte(document), object); err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		if object.GetNamespace() == "" && header.Kind != "Namespace" && header.Kind != "GatewayClass" {
			object.SetNamespace("default")
		}
		if p, ok := object.(*api.Placement); ok && p.Name == "" {
			p.Name = api.LocalName(p.Spec.Gateway.Key())
		}
		all = append(all, object)
	}
	return all
}

func arrivals(all ...objects.Object) (changes []objects.Change) {
	for _, object := range all {
		changes = append(changes, objects.Change{Object: object})
	}
	return changes
}

func translated(options Options, all []objects.Object) *Translator {
	translator := New(options)
	translator.Apply(arrivals(all...))
	return translator
}
