package cluster

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

type kind struct {
	schema.GroupKind
	// versions lists, best first, those whose schema fits object's Go type.
	// Whichever is served is decoded straight into that type.
	versions []string
	object   objects.Object
	list     runtime.Object
	// namespace and the selectors narrow what the server sends, unless they are empty.
	namespace, labels, fields string
	// trim gives a shallow copy with only the fields that Sluice reads. It keeps the
	// name, and may be applied twice.
	trim func(objects.Object) objects.Object
	// present gives what to deliver for a trimmed object, or false for nothing.
	present func(objects.Object) (objects.Object, bool)
	// everyVersion delivers even a change to trimmed fields, as a writer needs the latest resourceVersion.
	everyVersion bool
	// bulk says that nothing is kept of an object but a digest, so its deletion carries
	// only its name. It is for the kinds that a node has thousands of.
	bulk bool
	// optional says that serving starts without the kind's CRD.
	optional bool
}

func kindsFor(options Options) []kind {
	kinds := []kind{
		newKind(corev1.GroupName, &corev1.NamespaceList{}, trimNamespace, "v1"),
		newKind(corev1.GroupName, &corev1.ConfigMapList{}, trimConfigMap, "v1"),
		newKind(gatewayv1.GroupName, &gatewayv1.ReferenceGrantList{}, trimReferenceGrant, "v1", "v1beta1"),
	}
	for _, k := range kindsWithStatus {
		if options.Role == Controller {
			k.trim, k.everyVersion, k.bulk = keepingStatus(k.trim), true, false
		}
		kinds = append(kinds, k)
	}
	if options.Role == Controller {
		return append(kinds, controllerKinds(options)...)
	}
	return append(kinds, nodeKinds(options.Namespace)...)
}

var kindsWithStatus = []kind{
	newKind(gatewayv1.GroupName, &gatewayv1.GatewayClassList{}, trimGatewayClass, "v1"),
	newKind(gatewayv1.GroupName, &gatewayv1.GatewayList{}, trimGateway, "v1"),
	bulk(newKind(gatewayv1.GroupName, &gatewayv1.HTTPRouteList{}, trimHTTPRoute, "v1")),
	// Never optional: to serve routes before their policies are known would open them.
	newKind(api.GroupVersion.Group, &api.EdgePolicyList{}, trimEdgePolicy, api.GroupVersion.Version),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.ListenerSetList{}, trimListenerSet, "v1")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.GRPCRouteList{}, trimGRPCRoute, "v1", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.TLSRouteList{}, trimTLSRoute, "v1", "v1alpha3", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.TCPRouteList{}, trimTCPRoute, "v1", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.UDPRouteList{}, trimUDPRoute, "v1", "v1alpha2")),
	optional(newKind(gatewayv1.GroupName, &gatewayv1.BackendTLSPolicyList{}, trimBackendTLSPolicy, "v1", "v1alpha3")),
}

// nodeKinds has only the controller's copies of Secrets: the process that faces
// the internet has no right to read any other.
func nodeKinds(namespace string) []kind {
	copies := newKind(corev1.GroupName, &corev1.SecretList{}, trimSecretCopy, "v1").within(namespace, api.ManagedSelector)
	copies.present = func(secret objects.Object) (objects.Object, bool) { return api.OriginalSecret(secret.(*corev1.Secret)) }
	return []kind{
		copies,
		bulk(newKind(corev1.GroupName, &corev1.ServiceList{}, trimService, "v1")),
		bulk(newKind(discoveryv1.GroupName, &discoveryv1.EndpointSliceList{}, trimEndpointSlice, "v1")),
		newKind(api.GroupVersion.Group, &api.PlacementList{}, trimPlacement, api.GroupVersion.Version).within(namespace, ""),
	}
}

// controllerKinds has no EndpointSlices but Sluice's own, so that endpoint churn never reaches the controller.
func controllerKinds(options Options) []kind {
	secrets := newKind(corev1.GroupName, &corev1.SecretList{}, unlessOurs(trimSecret), "v1")
	secrets.fields = "type!=helm.sh/release.v1"
	return []kind{
		secrets,
		podKind(options),
		newKind(corev1.GroupName, &corev1.NodeList{}, trimNode, "v1"),
		newKind(corev1.GroupName, &corev1.ServiceList{}, unlessOurs(trimOthersService), "v1"),
		newKind(discoveryv1.GroupName, &discoveryv1.EndpointSliceList{}, whole[*discoveryv1.EndpointSlice], "v1").within("", api.ManagedSelector),
		newKind(api.GroupVersion.Group, &api.PlacementList{}, whole[*api.Placement], api.GroupVersion.Version).within(options.Namespace, ""),
		newKind(api.GroupVersion.Group, &api.NodeReportList{}, whole[*api.NodeReport], api.GroupVersion.Version).within(options.Namespace, ""),
	}
}

func optional(k kind) kind {
	k.optional = true
	return k
}

func bulk(k kind) kind {
	k.bulk = true
	return k
}

func (k kind) within(namespace, labels string) kind {
	k.namespace, k.labels = namespace, labels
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
		present:   func(object objects.Object) (objects.Object, bool) { return object, true },
	}
}
