package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate"
)

// The API server's limits, past which it refuses the whole status.
const (
	maxConditions = 8
	maxParents    = 32
	maxAncestors  = 16
)

// Every kind that has these spells them alike.
const (
	accepted   = string(gatewayv1.GatewayConditionAccepted)
	programmed = string(gatewayv1.GatewayConditionProgrammed)
	pending    = string(gatewayv1.GatewayReasonPending)
)

// badWhen has every type of condition that the translator gives, and the status in
// which it means trouble. Any other type is somebody else's.
var badWhen = map[string]metav1.ConditionStatus{
	accepted:   metav1.ConditionFalse,
	programmed: metav1.ConditionFalse,
	string(gatewayv1.GatewayConditionResolvedRefs):                   metav1.ConditionFalse,
	string(gatewayv1.GatewayConditionInsecureFrontendValidationMode): metav1.ConditionTrue,
	string(gatewayv1.ListenerConditionConflicted):                    metav1.ConditionTrue,
	string(gatewayv1.ListenerConditionOverlappingTLSConfig):          metav1.ConditionTrue,
	string(gatewayv1.RouteConditionPartiallyInvalid):                 metav1.ConditionTrue,
	translate.ConditionAffected:                                      metav1.ConditionFalse,
}

// mergeConditions keeps the stored order, so that two writers never differ over it.
// If others leave too little room, the last of the wanted conditions go without.
func mergeConditions(stored, want []metav1.Condition, now metav1.Time) []metav1.Condition {
	isForeign := func(c metav1.Condition) bool {
		return badWhen[c.Type] == "" && meta.FindStatusCondition(want, c.Type) == nil
	}
	room := maxConditions
	for _, c := range stored {
		if isForeign(c) {
			room--
		}
	}
	fitting := want[:min(len(want), max(room, 0))]
	merged := slices.DeleteFunc(slices.Clone(stored), func(c metav1.Condition) bool {
		return !isForeign(c) && meta.FindStatusCondition(fitting, c.Type) == nil
	})
	for _, c := range fitting {
		c.LastTransitionTime = now // used only if the status changes
		meta.SetStatusCondition(&merged, c)
	}
	return merged
}

// unclaimed is what the API server gives a new Gateway or ListenerSet.
func unclaimed() []metav1.Condition {
	waiting := func(kind string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: pending, Message: "Waiting for controller"}
	}
	return []metav1.Condition{waiting(accepted), waiting(programmed)}
}
