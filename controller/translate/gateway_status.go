package translate

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const allResolved = "All references are resolved"

func (p parent) status(attached counts[listenerID]) *gatewayv1.GatewayStatus {
	status := &gatewayv1.GatewayStatus{
		Addresses:  p.statusAddresses(),
		Conditions: observed(p.generation, p.accepted(), p.programmed(), p.resolvedRefs()),
	}
	for _, l := range p.listeners {
		status.Listeners = append(status.Listeners, gatewayv1.ListenerStatus{
			Name:           gatewayv1.SectionName(l.name),
			SupportedKinds: l.supportedKinds(),
			AttachedRoutes: int32(attached[listenerID{p.name, l.name}]),
			Conditions:     observed(p.generation, p.listenerConditions(l)...),
		})
	}
	return status
}

// statusAddresses leaves out "every address", which only a node can spell out.
func (p parent) statusAddresses() (addresses []gatewayv1.GatewayStatusAddress) {
	for _, ip := range p.ips {
		if ip.IsValid() && slices.ContainsFunc(p.listeners, p.serves) {
			addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.IPAddressType), Value: ip.String()})
		}
	}
	return addresses
}

// accepted is True for as long as one listener is accepted.
func (p parent) accepted() metav1.Condition {
	const kind = gatewayv1.GatewayConditionAccepted
	refused := p.summarize(gatewayv1.GatewayReasonListenersNotValid, p.refusal)
	switch {
	case len(p.rejected) > 0 || len(refused) == 0:
		return condition(kind, p.rejected, "All listeners are accepted"+p.ignoredNote())
	case len(refused) == len(p.listeners):
		return condition(kind, refused, "")
	}
	return trueCondition(kind, gatewayv1.GatewayReasonListenersNotValid, "The other listeners are accepted, but not "+refused.String()+p.ignoredNote())
}

func (p parent) ignoredNote() string {
	if len(p.ignored) == 0 {
		return ""
	}
	return "; not supported and without effect: " + strings.Join(p.ignored, ", ")
}

func (p parent) programmed() metav1.Condition {
	found := p.unusable
	if p.accepted().Status == metav1.ConditionFalse {
		found = problemf(gatewayv1.GatewayReasonInvalid, "the Gateway is not accepted")
	}
	return condition(gatewayv1.GatewayConditionProgrammed, found, "The Gateway is configured")
}

func (p parent) resolvedRefs() metav1.Condition {
	inListeners := p.summarize(gatewayv1.GatewayReasonListenersNotResolved, func(l *listener) problems { return l.unresolved })
	return condition(gatewayv1.GatewayConditionResolvedRefs, slices.Concat(p.unresolved, inListeners), allResolved)
}

// summarize gives one problem for each listener that has any.
func (p parent) summarize(reason gatewayv1.GatewayConditionReason, of func(*listener) problems) (summary problems) {
	for _, l := range p.listeners {
		if found := of(l); len(found) > 0 {
			summary = append(summary, problemf(reason, "listener %s (%s)", l.name, found[0].reason)...)
		}
	}
	return summary
}

func (p parent) listenerConditions(l *listener) []metav1.Condition {
	var unserved problems
	if len(p.refusal(l)) > 0 {
		unserved = problemf(gatewayv1.ListenerReasonInvalid, "the listener is not accepted")
	} else if !p.serves(l) {
		unserved = problemf(gatewayv1.ListenerReasonInvalid, "the Gateway is not programmed")
	}
	conditions := []metav1.Condition{
		condition(gatewayv1.ListenerConditionAccepted, p.refusal(l), "The listener is valid"),
		condition(gatewayv1.ListenerConditionProgrammed, unserved, "The listener is configured"),
		condition(gatewayv1.ListenerConditionResolvedRefs, l.unresolved, allResolved),
	}
	if len(l.conflicts) > 0 {
		conditions = append(conditions, trueCondition(gatewayv1.ListenerConditionConflicted, l.conflicts[0].reason, l.conflicts.String()))
	}
	return conditions
}

func (l *listener) supportedKinds() []gatewayv1.RouteGroupKind {
	kinds := make([]gatewayv1.RouteGroupKind, len(l.routeKinds))
	for i, kind := range l.routeKinds {
		kinds[i] = gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: gatewayv1.Kind(kind)}
	}
	return kinds
}
