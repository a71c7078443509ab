package translate

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/api"
)

// Demand is what one of our Gateways needs the controller to provide.
type Demand struct {
	UID     types.UID
	Created time.Time
	Class   string
	// Addresses are those that it asks for and the Plan allows. AnyAddress says
	// that it leaves the choice to us, as well or instead.
	Addresses  []netip.Addr
	AnyAddress bool
	// Ports are those of its accepted listeners, ListenerSets included, in order.
	// A Gateway that cannot be served has none.
	Ports []api.Port
	// Labels and Annotations are those of spec.infrastructure.
	Labels, Annotations map[string]string
	// Secrets are those that its permitted references name, existing or not, in order.
	Secrets []types.NamespacedName
}

// DemandOf gives nil for a Gateway that is gone or not ours. A Demand changes only
// when Apply returns its Gateway.
func (t *Translator) DemandOf(name types.NamespacedName) *Demand {
	s := t.sites[name]
	if s == nil {
		return nil
	}
	return &Demand{
		UID: s.uid, Created: s.Created, Class: s.class,
		Addresses: only(s.wanted, netip.Addr.IsValid), AnyAddress: slices.Contains(s.wanted, netip.Addr{}),
		Ports:  mapped(s.openPorts(), port.inAPI),
		Labels: asStrings(s.infrastructure.Labels), Annotations: asStrings(s.infrastructure.Annotations),
		Secrets: slices.SortedFunc(maps.Keys(s.secrets), func(a, b objectName) int { return cmp.Compare(a.String(), b.String()) }),
	}
}

func (s *site) openPorts() []port {
	open := set[port]{}
	for _, l := range listenersOf(s.owners) {
		if s.opens(l) {
			open.add(l.port)
		}
	}
	return slices.SortedFunc(maps.Keys(open), func(a, b port) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.inAPI().Protocol, b.inAPI().Protocol))
	})
}

func asStrings[K, V ~string](typed map[K]V) map[string]string {
	plain := make(map[string]string, len(typed))
	for key, value := range typed {
		plain[string(key)] = string(value)
	}
	return plain
}
