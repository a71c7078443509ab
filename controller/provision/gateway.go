package provision

import (
	"cmp"
	"crypto/sha256"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"sluice.dev/sluice/controller/translate"
)

// gateway is one of our Gateways, with what it has been given.
type gateway struct {
	name name
	*translate.Demand
	// grant is nil until the Gateway has been servable.
	grant *grant
	// service is its Service as last seen, or nil.
	service *corev1.Service
}

// demands reports whether a Demand is no news. Either side may be nil.
func (g *gateway) demands(demand *translate.Demand) bool {
	if g == nil {
		return demand == nil
	}
	return reflect.DeepEqual(g.Demand, demand)
}

func (g *gateway) servable() bool { return len(g.Ports) > 0 }

// bySeniority puts the names of Gateways that are gone first, and then the oldest.
func bySeniority(names sets.Set[name], gateways map[name]*gateway) []name {
	var gone, present []name
	for n := range names {
		if gateways[n] == nil {
			gone = append(gone, n)
		} else {
			present = append(present, n)
		}
	}
	slices.SortFunc(present, func(a, b name) int {
		return cmp.Or(gateways[a].Created.Compare(gateways[b].Created), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return append(gone, present...)
}

// digest must give the same in every release, or recreated Gateways would move.
func digest(text string) [sha256.Size]byte { return sha256.Sum256([]byte(text)) }
