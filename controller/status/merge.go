package status

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

// merge gives the status that an object should have, and whether it has another.
// It changes neither argument, and its result shares memory with both.
func merge(object objects.Object, want translate.Status, now metav1.Time) (merged translate.Status, differs bool) {
	stored, _ := storedIn(object)
	if !isOurs(want) && isStillClaimed(object, stored) {
		want.Gateway, want.ListenerSet = &gatewayv1.GatewayStatus{Conditions: unclaimed()}, &gatewayv1.ListenerSetStatus{Conditions: unclaimed()}
	}
	switch merged = stored; {
	case stored.Route != nil:
		merged.Route = mergeRoute(*stored.Route, orZero(want.Route), now)
	case stored.Policy != nil:
		merged.Policy = mergePolicy(*stored.Policy, orZero(want.Policy), now)
	case stored.Gateway != nil && want.Gateway != nil:
		merged.Gateway = mergeGateway(*stored.Gateway, *want.Gateway, now)
	case stored.ListenerSet != nil && want.ListenerSet != nil:
		merged.ListenerSet = mergeListenerSet(*stored.ListenerSet, *want.ListenerSet, now)
	case stored.Class != nil && want.Class != nil:
		merged.Class = new(*want.Class)
		merged.Class.Conditions = mergeConditions(stored.Class.Conditions, want.Class.Conditions, now)
	}
	return merged, !equality.Semantic.DeepEqual(stored, merged) // which takes an empty list for an absent one
}

// isStillClaimed reports whether a Gateway or ListenerSet shows our verdict, and not
// that of a controller which has taken it over.
func isStillClaimed(object objects.Object, stored translate.Status) bool {
	return lastJudgedByUs(object) && !meta.IsStatusConditionPresentAndEqual(ownConditions(stored), accepted, metav1.ConditionUnknown)
}

func mergeGateway(stored, want gatewayv1.GatewayStatus, now metav1.Time) *gatewayv1.GatewayStatus {
	// After an outage every node may look unready for a while, and DNS follows these addresses.
	if len(want.Addresses) == 0 && slices.ContainsFunc(want.Conditions, isWaiting) {
		want.Addresses = stored.Addresses
	}
	want.Conditions = mergeConditions(stored.Conditions, want.Conditions, now)
	want.Listeners = mergeListeners(stored.Listeners, want.Listeners, now)
	// CRDs from before ListenerSets prune the count, so a zero is not worth a write of its own.
	if stored.AttachedListenerSets == nil && orZero(want.AttachedListenerSets) == 0 {
		pruned := want
		if pruned.AttachedListenerSets = nil; equality.Semantic.DeepEqual(stored, pruned) {
			return &pruned
		}
	}
	return &want
}

func mergeListenerSet(stored, want gatewayv1.ListenerSetStatus, now metav1.Time) *gatewayv1.ListenerSetStatus {
	listeners := mergeListeners(setListeners(&stored), setListeners(&want), now)
	return &gatewayv1.ListenerSetStatus{
		Conditions: mergeConditions(stored.Conditions, want.Conditions, now),
		Listeners: mapped(listeners, func(l gatewayv1.ListenerStatus) gatewayv1.ListenerEntryStatus {
			return gatewayv1.ListenerEntryStatus(l)
		}),
	}
}

func setListeners(s *gatewayv1.ListenerSetStatus) []gatewayv1.ListenerStatus {
	return mapped(s.Listeners, func(l gatewayv1.ListenerEntryStatus) gatewayv1.ListenerStatus { return gatewayv1.ListenerStatus(l) })
}

func mergeListeners(stored, want []gatewayv1.ListenerStatus, now metav1.Time) []gatewayv1.ListenerStatus {
	return mapped(want, func(l gatewayv1.ListenerStatus) gatewayv1.ListenerStatus {
		var before []metav1.Condition
		if i := slices.IndexFunc(stored, func(s gatewayv1.ListenerStatus) bool { return s.Name == l.Name }); i >= 0 {
			before = stored[i].Conditions
		}
		l.Conditions = mergeConditions(before, l.Conditions, now)
		return l
	})
}

func mergeRoute(stored, want gatewayv1.RouteStatus, now metav1.Time) *gatewayv1.RouteStatus {
	return &gatewayv1.RouteStatus{Parents: mergeParents(stored.Parents, want.Parents, maxParents, now)}
}

func mergePolicy(stored, want gatewayv1.PolicyStatus, now metav1.Time) *gatewayv1.PolicyStatus {
	merged := mergeParents(asParents(&stored), asParents(&want), maxAncestors, now)
	return &gatewayv1.PolicyStatus{Ancestors: mapped(merged, func(p gatewayv1.RouteParentStatus) gatewayv1.PolicyAncestorStatus {
		return gatewayv1.PolicyAncestorStatus{AncestorRef: p.ParentRef, ControllerName: p.ControllerName, Conditions: p.Conditions}
	})}
}

func asParents(s *gatewayv1.PolicyStatus) []gatewayv1.RouteParentStatus {
	return mapped(s.Ancestors, func(a gatewayv1.PolicyAncestorStatus) gatewayv1.RouteParentStatus {
		return gatewayv1.RouteParentStatus{ParentRef: a.AncestorRef, ControllerName: a.ControllerName, Conditions: a.Conditions}
	})
}

// mergeParents updates our entries where they stand, and adds new ones while there is room.
func mergeParents(stored, want []gatewayv1.RouteParentStatus, limit int, now metav1.Time) []gatewayv1.RouteParentStatus {
	merged, unplaced := []gatewayv1.RouteParentStatus{}, slices.Clone(want)
	for _, entry := range stored {
		if entry.ControllerName == translate.ControllerName {
			i := slices.IndexFunc(unplaced, func(w gatewayv1.RouteParentStatus) bool { return sameRef(w.ParentRef, entry.ParentRef) })
			if i < 0 {
				continue
			}
			entry.Conditions = mergeConditions(entry.Conditions, unplaced[i].Conditions, now)
			unplaced = slices.Delete(unplaced, i, i+1)
		}
		merged = append(merged, entry)
	}
	for _, entry := range unplaced[:min(len(unplaced), max(limit-len(merged), 0))] {
		entry.Conditions = mergeConditions(nil, entry.Conditions, now)
		merged = append(merged, entry)
	}
	return merged
}

func sameRef(a, b gatewayv1.ParentReference) bool {
	return reflect.DeepEqual(defaulted(a), defaulted(b))
}

func defaulted(ref gatewayv1.ParentReference) gatewayv1.ParentReference {
	ref.Group, ref.Kind = new(ptr.Deref(ref.Group, gatewayv1.GroupName)), new(ptr.Deref(ref.Kind, "Gateway"))
	return ref
}

// mapped never gives nil, as the API requires some lists even when they are empty.
func mapped[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}

func orZero[T any](p *T) T { return ptr.Deref(p, *new(T)) }
