package cluster

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
)

// kinds is everything that a node watches. Secrets are not among them: the
// process that faces the internet has no right to read those.
var kinds = []kind{
	newKind(corev1.GroupName, &corev1.NamespaceList{}, trimNamespace, "v1"),
	newKind(corev1.GroupName, &corev1.ServiceList{}, trimService, "v1"),
	newKind(corev1.GroupName, &corev1.ConfigMapList{}, trimConfigMap, "v1"),
	newKind(discoveryv1.GroupName, &discoveryv1.EndpointSliceList{}, trimEndpointSlice, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.GatewayClassList{}, trimGatewayClass, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.GatewayList{}, trimGateway, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.HTTPRouteList{}, trimHTTPRoute, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.ReferenceGrantList{}, trimReferenceGrant, "v1", "v1beta1"),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.ListenerSetList{}, trimListenerSet, "v1")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.GRPCRouteList{}, trimGRPCRoute, "v1", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.TLSRouteList{}, trimTLSRoute, "v1", "v1alpha3", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.TCPRouteList{}, trimTCPRoute, "v1", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.UDPRouteList{}, trimUDPRoute, "v1", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.BackendTLSPolicyList{}, trimBackendTLSPolicy, "v1", "v1alpha3")),
}

type kind struct {
	schema.GroupKind
	// versions lists, best first, those whose schema fits object's Go type.
	// Whichever is served is decoded straight into that type.
	versions []string
	object   objects.Object
	list     runtime.Object
	// trim gives a shallow copy with only the fields that Sluice reads.
	trim func(objects.Object) objects.Object
	// optional says that serving starts without the kind's CRD.
	optional bool
}

func optional(k kind) kind {
	k.optional = true
	return k
}

// describe gives "TCPRoute v1 or v1alpha2, UDPRoute v1".
func describe(kinds []kind) string {
	var names []string
	for _, k := range kinds {
		names = append(names, k.Kind+" "+strings.Join(k.versions, " or "))
	}
	return strings.Join(names, ", ")
}

func newKind[T any, P interface {
	*T
	objects.Object
}](group string, list runtime.Object, trim func(P) P, versions ...string) kind {
	return kind{
		GroupKind: schema.GroupKind{Group: group, Kind: reflect.TypeFor[T]().Name()},
		versions:  versions,
		object:    P(new(T)),
		list:      list,
		trim:      func(object objects.Object) objects.Object { return trim(object.(P)) },
	}
}
