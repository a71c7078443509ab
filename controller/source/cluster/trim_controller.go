package cluster

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

func whole[P objects.Object](object P) P { return object }

// unlessOurs leaves whole what the controller has made, as it must update that.
func unlessOurs[P objects.Object](trim func(P) P) func(P) P {
	return func(object P) P {
		if object.GetLabels()[api.ManagedByLabel] == api.Manager || object.GetAnnotations()[api.OwnedAnnotation] != "" {
			return object
		}
		return trim(object)
	}
}

// keepingStatus adds what the status writer needs.
func keepingStatus(trim func(objects.Object) objects.Object) func(objects.Object) objects.Object {
	status := func(object objects.Object) reflect.Value { return reflect.ValueOf(object).Elem().FieldByName("Status") }
	return func(object objects.Object) objects.Object {
		trimmed := trim(object)
		trimmed.SetUID(object.GetUID())
		status(trimmed).Set(status(object))
		switch object.(type) {
		case *gatewayv1.Gateway, *gatewayv1.ListenerSet: // nothing else in their status says who wrote it
			trimmed.SetManagedFields(ourStatusFields(object))
		}
		return trimmed
	}
}

func ourStatusFields(object objects.Object) (ours []metav1.ManagedFieldsEntry) {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == api.Manager && entry.Subresource == "status" {
			ours = append(ours, entry)
		}
	}
	return ours
}

func trimOthersService(s *corev1.Service) *corev1.Service {
	trimmed := trimService(s)
	trimmed.UID = s.UID
	return trimmed
}

func trimNode(n *corev1.Node) *corev1.Node {
	return &corev1.Node{ObjectMeta: trimMeta(&n.ObjectMeta), Status: corev1.NodeStatus{Addresses: n.Status.Addresses}}
}
