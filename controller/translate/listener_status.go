package translate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Gateways and ListenerSets spell every type and reason in this file alike.

var noListeners = problemf(gatewayv1.GatewayReasonListenersNotValid, "there are no listeners")

// acceptedCondition is the owner's own. The note ends its message if it is True.
func (m member) acceptedCondition(refused problems, note string) metav1.Condition {
	const kind = gatewayv1.GatewayConditionAccepted
	if invalid := m.invalidListeners(); refused == nil && invalid != nil {
		return trueCondition(kind, gatewayv1.GatewayReasonListenersNotValid, "Accepted, except for "+invalid.String()+note)
	}
	return condition(kind, refused, "All listeners are accepted"+note)
}

func (m member) invalidListeners() problems {
	return m.summarize(gatewayv1.GatewayReasonListenersNotValid, m.faults)
}

// summarize gives one problem for each listener that has any.
func (o *owner) summarize(reason gatewayv1.GatewayConditionReason, of func(*listener) problems) (summary problems) {
	for _, l := range o.listeners {
		if found := of(l); len(found) > 0 {
			summary = append(summary, problemf(reason, "listener %s (%s)", l.name, found[0].reason)...)
		}
	}
	return summary
}

func (m member) listenerStatuses(attached counts[listenerID]) []gatewayv1.ListenerStatus {
	return mapped(m.listeners, func(l *listener) gatewayv1.ListenerStatus {
		return gatewayv1.ListenerStatus{
			Name:           gatewayv1.SectionName(l.name),
			SupportedKinds: l.supportedKinds(),
			AttachedRoutes: int32(attached[listenerID{m.id, l.name}]),
			Conditions:     observed(m.generation, m.listenerConditions(l)...),
		}
	})
}

func (m member) listenerConditions(l *listener) []metav1.Condition {
	conditions := []metav1.Condition{
		condition(gatewayv1.ListenerConditionAccepted, m.refusal(l), "The listener is valid"+ignoredNote(l.ignored)),
		condition(gatewayv1.ListenerConditionProgrammed, m.unserved(l), "The listener is configured"+m.verdict.portNote(l.port)),
		condition(gatewayv1.ListenerConditionResolvedRefs, l.unresolved, allResolved),
	}
	conditions = appendIfAny(conditions, gatewayv1.ListenerConditionConflicted, l.conflicts)
	return appendIfAny(conditions, gatewayv1.ListenerConditionOverlappingTLSConfig, l.overlaps)
}

func (m member) unserved(l *listener) problems {
	switch {
	case l.conflicts != nil:
		return problemf(l.conflicts[0].reason, "the listener is not accepted")
	case len(m.refusal(l)) > 0:
		return problemf(gatewayv1.ListenerReasonInvalid, "the listener is not accepted")
	case !m.opens(l):
		return problemf(gatewayv1.ListenerReasonInvalid, "the Gateway is not programmed")
	case !m.serves(l):
		return problemf(gatewayv1.ListenerReasonInvalid, "handshakes are refused until every certificate is valid")
	case m.awaitsNode(l):
		return awaitingNode
	}
	return nil
}

func (l *listener) supportedKinds() []gatewayv1.RouteGroupKind {
	kinds := make([]gatewayv1.RouteGroupKind, len(l.routeKinds))
	for i, kind := range l.routeKinds {
		kinds[i] = gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: gatewayv1.Kind(kind)}
	}
	return kinds
}
