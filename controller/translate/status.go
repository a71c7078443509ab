package translate

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Status is what we have to say about one object, in the field for its kind.
// Conditions have no LastTransitionTime: that is for whoever writes them.
type Status struct {
	ID
	Class       *gatewayv1.GatewayClassStatus
	Gateway     *gatewayv1.GatewayStatus
	ListenerSet *gatewayv1.ListenerSetStatus
	Route       *gatewayv1.RouteStatus  // of any kind, with only the parents that are ours
	Policy      *gatewayv1.PolicyStatus // only the ancestors that are ours
}

// Statuses gives the status of every object that is ours: classes, Gateways,
// ListenerSets, routes and then policies, each kind by namespace and name.
func (t *Translator) Statuses() []Status { return collect(t.ids(), t.StatusOf) }

// StatusOf gives one object's status, unless it is gone or not ours.
func (t *Translator) StatusOf(id ID) (Status, bool) {
	status := Status{ID: id}
	if c := t.classes[id.Name]; c != nil && id.Kind == kindGatewayClass {
		status.Class = c.status(t.options.Plan)
	} else if t.sites[id.name()] != nil && id.Kind == kindGateway {
		status.Gateway = t.observed(id.name()).status(t.attachedRoutes)
		status.Gateway.Conditions = append(status.Gateway.Conditions, t.affectedOwner(t.sites[id.name()].owners[0])...)
	} else if m, ours := t.members.Peek(id); ours {
		m.footing = t.observed(m.gatewayName).footing
		status.ListenerSet = m.setStatus(t.attachedRoutes)
		status.ListenerSet.Conditions = append(status.ListenerSet.Conditions, t.affectedOwner(m.owner)...)
	} else if rt := t.routes[id]; rt != nil {
		status.Route = rt.status()
	} else if p, exists := t.policies.Peek(id.name()); exists && id.Kind == kindTLSPolicy {
		status.Policy = t.tlsPolicyStatus(p)
	} else if p, exists := t.edgePolicies.Peek(id.name()); exists && id.Kind == kindEdgePolicy {
		status.Policy = t.edgeStatus(p)
	}
	return status, status != Status{ID: id}
}

func (t *Translator) ids() (ids []ID) {
	for name := range t.classes {
		ids = append(ids, ID{Kind: kindGatewayClass, Name: name})
	}
	for name := range t.gateways {
		ids = append(ids, named(kindGateway, name))
	}
	for name := range t.inputs.sets.Keys() {
		ids = append(ids, named(kindListenerSet, name))
	}
	for name := range t.policies.Keys() {
		ids = append(ids, named(kindTLSPolicy, name))
	}
	for name := range t.edgePolicies.Keys() {
		ids = append(ids, named(kindEdgePolicy, name))
	}
	for id := range t.routes {
		ids = append(ids, id)
	}
	slices.SortFunc(ids, ID.compare)
	return ids
}

func collect[T any](ids []ID, of func(ID) (T, bool)) (all []T) {
	for _, id := range ids {
		if one, ok := of(id); ok {
			all = append(all, one)
		}
	}
	return all
}
