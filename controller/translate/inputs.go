package translate

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/matcher"
)

// inputs keeps only the fields that translation reads, so that an update to
// any other, such as a status, changes nothing.
type inputs struct {
	namespaces  track.Table[string, labels.Set]
	services    track.Table[objectName, serviceSpec]
	slices      track.Index[objectName, endpointSlice] // by Service
	secrets     track.Table[objectName, *keyPair]
	userFiles   track.Table[objectName, *userFile]
	configMaps  track.Table[objectName, *caBundle]
	grants      track.Index[permission, struct{}]
	classes     track.Table[string, *class]
	gateways    track.Table[objectName, *gatewaySpec]
	placements  track.Table[objectName, *placement] // by Gateway
	sets        track.Table[objectName, *listenerSetSpec]
	gatewaySets track.Index[objectName, *listenerSetSpec] // by Gateway
	routes      track.Table[ID, *routeSpec]
	policies    track.Table[objectName, *policySpec]

	edgePolicies track.Table[objectName, *edgeSpec]
}

func (t *Translator) store(change objects.Change) {
	name, present := nameOf(change.Object), !change.Deleted
	switch object := change.Object.(type) {
	case *corev1.Namespace:
		t.inputs.namespaces.Put(name.Name, object.Labels, present)
	case *corev1.Service:
		t.inputs.services.Put(name, readService(object), present)
	case *discoveryv1.EndpointSlice:
		t.storeEndpointSlice(object, present)
	case *corev1.Secret:
		t.storeSecret(object, present)
		t.storeUsers(object, present)
	case *corev1.ConfigMap:
		t.storeConfigMap(object, present)
	case *gatewayv1.ReferenceGrant:
		t.storeGrant(name, &object.Spec, present)
	case *gatewayv1beta1.ReferenceGrant:
		t.storeGrant(name, &object.Spec, present)
	case *gatewayv1.GatewayClass:
		t.storeClass(object, present)
	case *gatewayv1.Gateway:
		if t.inputs.gateways.Put(name, &gatewaySpec{metaOf(object), object.UID, &object.Spec}, present) {
			t.gatewayStage.Schedule(name)
		}
	case *api.Placement:
		t.storePlacement(object, present)
	case *gatewayv1.ListenerSet:
		t.storeListenerSet(object, present)
	case *gatewayv1.BackendTLSPolicy:
		if t.inputs.policies.Put(name, &policySpec{metaOf(object), &object.Spec}, present) {
			t.policyStage.Schedule(name)
		}
	case *api.EdgePolicy:
		if t.inputs.edgePolicies.Put(name, &edgeSpec{metaOf(object), &object.Spec}, present) {
			t.edgeStage.Schedule(name)
		}
	default:
		if spec := readRoute(object); spec != nil {
			t.storeRoute(spec, present)
		}
	}
}

func (t *Translator) storeRoute(spec *routeSpec, present bool) {
	if t.inputs.routes.Put(spec.id, spec, present) {
		t.routeStage.Schedule(spec.id)
	}
}

func nameOf(object objects.Object) objectName {
	return objectName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// meta is the metadata of an object that has a status.
type meta struct {
	seniority
	generation int64
}

func metaOf(object objects.Object) meta {
	return meta{seniority{Created: object.GetCreationTimestamp().UTC(), FullName: nameOf(object).String()}, object.GetGeneration()}
}

// seniority settles conflicts between objects of one kind. An object with no
// timestamp is the oldest, and its FullName is "namespace/name".
type seniority = matcher.Seniority
