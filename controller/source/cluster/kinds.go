package cluster

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
)

// kinds is everything that a node watches.
var kinds = []kind{
	newKind(corev1.GroupName, &corev1.NamespaceList{}, trimNamespace, "v1"),
	newKind(corev1.GroupName, &corev1.ServiceList{}, trimService, "v1"),
	newKind(discoveryv1.GroupName, &discoveryv1.EndpointSliceList{}, trimEndpointSlice, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.GatewayClassList{}, trimGatewayClass, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.GatewayList{}, trimGateway, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.HTTPRouteList{}, trimHTTPRoute, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.ReferenceGrantList{}, trimReferenceGrant, "v1", "v1beta1"),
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
