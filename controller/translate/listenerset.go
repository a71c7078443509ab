package translate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
)

type listenerSetSpec struct {
	meta
	id         ID
	parentKind schema.GroupKind
	parent     objectName
	listeners  []gatewayv1.ListenerEntry
}

var gatewayKind = groupKind(gatewayv1.GroupName, kindGateway)

func (t *Translator) storeListenerSet(object *gatewayv1.ListenerSet, present bool) {
	id, ref := named(kindListenerSet, nameOf(object)), object.Spec.ParentRef
	spec := &listenerSetSpec{
		meta: metaOf(object), id: id, listeners: object.Spec.Listeners, parent: referent(id, ref.Namespace, ref.Name),
		parentKind: groupKind(ptr.Deref(ref.Group, gatewayv1.GroupName), ptr.Deref(ref.Kind, kindGateway)),
	}
	if !t.inputs.sets.Put(id.name(), spec, present) {
		return
	}
	var gateways []objectName
	if present && spec.parentKind == gatewayKind {
		gateways = []objectName{spec.parent}
	}
	t.inputs.gatewaySets.Put(spec.FullName, spec, gateways)
	t.batch.touched.add(id)
}

// translateListenerSets gives the sets that name a Gateway, the senior first.
// It follows no reference of a set that is not allowed.
func translateListenerSets(gateway *resolver, allowed gatewayv1.AllowedListeners, clients clientChecks) []*owner {
	namespaces := orZero(allowed.Namespaces)
	filter, malformed := newNamespaceFilter(gateway.from.Namespace, orZero(namespaces.From), namespaces.Selector)
	specs := mapped(gateway.inputs.gatewaySets.Get(gateway.reader, gateway.from.name()),
		func(m track.Member[*listenerSetSpec]) *listenerSetSpec { return m.Value })
	slices.SortFunc(specs, func(a, b *listenerSetSpec) int { return a.Compare(b.seniority) })
	return mapped(specs, func(spec *listenerSetSpec) *owner {
		if !gateway.admits(filter, spec.id.Namespace) {
			return spec.excluded(malformed)
		}
		listeners := mapped(spec.listeners, func(entry gatewayv1.ListenerEntry) gatewayv1.Listener { return gatewayv1.Listener(entry) })
		// The set has ReferenceGrants of its own, and none of the Gateway's.
		res := &resolver{Translator: gateway.Translator, reader: gateway.reader, from: spec.id, secrets: gateway.secrets}
		return &owner{id: spec.id, generation: spec.generation, listeners: translateListeners(res, listeners, clients)}
	})
}

func (spec *listenerSetSpec) excluded(malformed problems) *owner {
	why := problemf(gatewayv1.ListenerSetReasonNotAllowed, "allowedListeners of Gateway %s does not allow namespace %s", spec.parent, spec.id.Namespace)
	why.add(malformed, "its selector")
	return &owner{id: spec.id, generation: spec.generation, excluded: why}
}

// setRefusal is nil for as long as one listener is valid on an accepted Gateway.
func (m member) setRefusal() problems {
	switch {
	case m.excluded != nil:
		return m.excluded
	case !m.accepted:
		return problemf(gatewayv1.ListenerSetReasonParentNotAccepted, "the Gateway is not accepted")
	case len(m.listeners) == 0:
		return noListeners
	}
	if invalid := m.invalidListeners(); len(invalid) == len(m.listeners) {
		return invalid
	}
	return nil
}

// The API documents this reason, but has no constant for it.
const reasonParentNotProgrammed = "ParentNotProgrammed"

func (m member) setStatus(attached counts[listenerID]) *gatewayv1.ListenerSetStatus {
	refused := m.setRefusal()
	unprogrammed := refused
	if !m.accepted && m.excluded == nil || refused == nil && !m.addressed {
		unprogrammed = problemf(reasonParentNotProgrammed, "the Gateway is not programmed")
	} else if refused == nil && !slices.ContainsFunc(m.listeners, func(l *listener) bool { return m.unserved(l) == nil }) {
		unprogrammed = awaitingNode
	}
	return &gatewayv1.ListenerSetStatus{
		Conditions: observed(m.generation, m.acceptedCondition(refused, ""),
			condition(gatewayv1.ListenerSetConditionProgrammed, unprogrammed, "The ListenerSet is configured")),
		Listeners: mapped(m.listenerStatuses(attached), func(l gatewayv1.ListenerStatus) gatewayv1.ListenerEntryStatus {
			return gatewayv1.ListenerEntryStatus(l)
		}),
	}
}

func (spec *listenerSetSpec) strayConditions() []metav1.Condition {
	found := problemf(gatewayv1.ListenerSetReasonParentNotAccepted, "Gateway %s does not exist", spec.parent)
	if spec.parentKind != gatewayKind {
		found = problemf(gatewayv1.ListenerSetReasonInvalid, "%s is not supported as a parent, only a Gateway is", spec.parentKind)
	}
	return observed(spec.generation, condition(gatewayv1.ListenerSetConditionAccepted, found, ""))
}
