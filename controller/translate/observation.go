package translate

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/api"
)

// Observation is what the controller has seen become of a Gateway's Demand. It
// affects statuses and nothing else, or a node would stop trying a port that it
// once could not take.
type Observation struct {
	// LoadBalancer has the Service's IP addresses and hostnames, in Service mode.
	LoadBalancer []string
	// Unusable says why an address that the Gateway asks for cannot be given to it,
	// and Unassigned why it has no address yet. Both are empty if all is well.
	Unusable, Unassigned string
	// Nodes has the ready node pods whose reports name the Gateway, in order of node.
	Nodes []NodeObservation
}

// NodeObservation is what one ready node pod reports of a Gateway.
type NodeObservation struct {
	Name string
	// Addresses are where clients reach the node, in Node mode.
	Addresses []string
	Served    api.ServedGateway
}

// observation holds an Observation with the site as it looks in that light.
type observation struct {
	Observation
	of, result *site
	outdated   []string // the nodes that know no EdgePolicy
}

// Observe makes a Gateway's status depend on what is seen from now on, for as long as
// the Gateway is ours. Like Apply, it returns the objects whose status may have changed.
func (t *Translator) Observe(name types.NamespacedName, seen Observation) []ID {
	s, before := t.sites[name], t.observations[name]
	if s == nil || before != nil && reflect.DeepEqual(before.Observation, seen) {
		return nil
	}
	outdated := mapped(only(seen.Nodes, func(n NodeObservation) bool { return !n.Served.EdgePolicies }), func(n NodeObservation) string { return n.Name })
	t.observations[name] = &observation{Observation: seen, outdated: outdated}
	touched := mapped(s.owners, func(o *owner) ID { return o.id })
	if !slices.Equal(orZero(before).outdated, outdated) {
		for _, m := range t.gatewayPolicies.Peek(named(kindGateway, name)) {
			touched = append(touched, m.Value)
		}
	}
	return touched
}

// observed gives a Gateway's site as its status must show it.
func (t *Translator) observed(name objectName) *site {
	s, o := t.sites[name], t.observations[name]
	if o == nil {
		return s
	}
	if o.of != s {
		o.of, o.result = s, s.judge(o.Observation)
	}
	return o.result
}
