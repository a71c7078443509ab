package status

import (
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

// storedIn points into an object's status, or gives false for a kind that has none of ours.
func storedIn(object objects.Object) (s translate.Status, ok bool) {
	switch o := object.(type) {
	case *gatewayv1.GatewayClass:
		s.Class = &o.Status
	case *gatewayv1.Gateway:
		s.Gateway = &o.Status
	case *gatewayv1.ListenerSet:
		s.ListenerSet = &o.Status
	case *gatewayv1.HTTPRoute:
		s.Route = &o.Status.RouteStatus
	case *gatewayv1.GRPCRoute:
		s.Route = &o.Status.RouteStatus
	case *gatewayv1.TLSRoute:
		s.Route = &o.Status.RouteStatus
	case *gatewayv1.TCPRoute:
		s.Route = &o.Status.RouteStatus
	case *gatewayv1.UDPRoute:
		s.Route = &o.Status.RouteStatus
	case *gatewayv1.BackendTLSPolicy:
		s.Policy = &o.Status
	case *api.EdgePolicy:
		s.Policy = &o.Status
	default:
		return s, false
	}
	s.ID = translate.ID{Kind: reflect.TypeOf(object).Elem().Name(), Namespace: object.GetNamespace(), Name: object.GetName()}
	return s, true
}

// body gives the one field that is set.
func body(s translate.Status) any {
	switch {
	case s.Class != nil:
		return s.Class
	case s.Gateway != nil:
		return s.Gateway
	case s.ListenerSet != nil:
		return s.ListenerSet
	case s.Route != nil:
		return s.Route
	}
	return s.Policy
}

// isOurs reports whether the translator has anything to say.
func isOurs(want translate.Status) bool { return want != translate.Status{ID: want.ID} }

// lastJudgedByUs reports whether we wrote a Gateway's or ListenerSet's Accepted
// condition. Those name no controller, but the server records who wrote each field.
func lastJudgedByUs(object objects.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		var fields struct {
			Status struct {
				Conditions map[string]map[string]any `json:"f:conditions"`
			} `json:"f:status"`
		}
		return entry.Manager == fieldManager && entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil &&
			fields.Status.Conditions[`k:{"type":"Accepted"}`]["f:message"] != nil
	})
}
