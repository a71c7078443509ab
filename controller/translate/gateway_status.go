package translate

import (
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const allResolved = "All references are resolved"

// own gives the Gateway's own listeners, which are all that its status covers.
func (s *site) own() member { return member{s.owners[0], s.footing} }

func (s *site) status(attached counts[listenerID]) *gatewayv1.GatewayStatus {
	conditions := []metav1.Condition{s.own().acceptedCondition(s.gatewayRefusal(), ignoredNote(s.ignored)), s.programmed(), s.resolvedRefs()}
	return &gatewayv1.GatewayStatus{
		Addresses:            s.statusAddresses(),
		Conditions:           observed(s.generation, appendIfAny(conditions, gatewayv1.GatewayConditionInsecureFrontendValidationMode, s.insecure)...),
		Listeners:            s.own().listenerStatuses(attached),
		AttachedListenerSets: new(s.attachedSets),
	}
}

// statusAddresses leaves out "every address", which only a node can spell out. In a
// cluster a Gateway that cannot be served still shows what it holds, as DNS follows that.
func (s *site) statusAddresses() []gatewayv1.GatewayStatusAddress {
	values := mapped(only(s.ips, netip.Addr.IsValid), netip.Addr.String)
	if s.verdict != nil {
		values = s.verdict.addresses
	} else if !s.accepted || !s.addressed {
		return nil
	}
	return mapped(values, func(value string) gatewayv1.GatewayStatusAddress {
		if _, err := netip.ParseAddr(value); err != nil {
			return gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.HostnameAddressType), Value: value}
		}
		return gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.IPAddressType), Value: value}
	})
}

// gatewayRefusal is nil for as long as one listener is accepted, even one that
// waits for its certificate.
func (s *site) gatewayRefusal() problems {
	switch {
	case s.accepted || s.rejected != nil:
		return s.rejected
	case len(s.own().listeners) == 0:
		return noListeners
	}
	return s.own().invalidListeners()
}

func (s *site) programmed() metav1.Condition {
	found := s.unusable
	if !s.accepted {
		found = problemf(gatewayv1.GatewayReasonInvalid, "the Gateway is not accepted")
	} else if found == nil {
		found = orZero(s.verdict).unprogrammed
	}
	return condition(gatewayv1.GatewayConditionProgrammed, found, "The Gateway is configured"+s.verdict.note())
}

func (s *site) resolvedRefs() metav1.Condition {
	inListeners := s.own().summarize(gatewayv1.GatewayReasonListenersNotResolved, func(l *listener) problems { return l.unresolved })
	return condition(gatewayv1.GatewayConditionResolvedRefs, slices.Concat(s.unresolved, inListeners), allResolved)
}
