package translate

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// status is nil for a route that has only orphan attachments.
func (rt *route) status() *gatewayv1.RouteStatus {
	var parents []gatewayv1.RouteParentStatus
	for _, a := range rt.attachments {
		if !a.orphan {
			parents = append(parents, gatewayv1.RouteParentStatus{
				ParentRef: *a.ref.DeepCopy(), ControllerName: ControllerName, Conditions: rt.conditions(a),
			})
		}
	}
	if parents == nil {
		return nil
	}
	return &gatewayv1.RouteStatus{Parents: parents}
}

func (rt *route) conditions(a attachment) []metav1.Condition {
	refused := a.refused
	if !rt.anyValid {
		refused = slices.Concat(refused, rt.dropped)
	}
	conditions := []metav1.Condition{
		condition(gatewayv1.RouteConditionAccepted, refused, a.acceptedMessage()),
		condition(gatewayv1.RouteConditionResolvedRefs, rt.unresolved, allResolved),
	}
	if len(refused) == 0 && len(rt.dropped) > 0 {
		// The API prescribes how this message starts.
		conditions = append(conditions, trueCondition(gatewayv1.RouteConditionPartiallyInvalid,
			gatewayv1.RouteReasonUnsupportedValue, "Dropped Rule: "+rt.dropped.String()))
	}
	return append(observed(rt.generation, conditions...), rt.policies.affected(rt.generation)...)
}

func (a attachment) acceptedMessage() string {
	var names []string
	var lost problems
	for _, link := range a.links {
		switch name := "listener " + link.listener.name; {
		case link.lost != nil:
			lost.add(link.lost, "%s", name)
		case link.served:
			names = append(names, name)
		default:
			names = append(names, name+" (not programmed)")
		}
	}
	message := "Attached to " + strings.Join(names, ", ")
	if lost != nil {
		message = clip(message + ", but not to " + lost.String())
	}
	return message
}
