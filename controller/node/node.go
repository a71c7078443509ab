// Package node keeps one machine in step with a cluster: the engine's snapshot, the
// host's pool addresses, and the pod's report of both.
package node

import (
	"context"
	"log/slog"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/controller/wake"
	"sluice.dev/sluice/dataplane/config"
)

// Engine is the part of dataplane.Engine that a node drives.
type Engine interface {
	Apply(*config.Snapshot)
	Unavailable() map[config.Address]error
}

// Host is the part of hostnet.Addresses that a node drives.
type Host interface {
	Sync(wanted []netip.Addr)
	Refused() map[netip.Addr]error
	Elsewhere() map[netip.Addr]bool
	Held() []netip.Addr
}

// Parts are what a Node joins.
type Parts struct {
	Source   objects.Source
	Options  translate.Options
	Engine   Engine
	Host     Host      // nil outside Pool mode
	Reporter *Reporter // nil outside a pod
	Log      *slog.Logger
}

// Node must be made by New.
type Node struct {
	recheck wake.Signal
	parts   Parts

	mu       sync.Mutex
	offers   map[types.NamespacedName]*translate.Offer
	snapshot *config.Snapshot     // nil before the first full sync
	refused  map[netip.Addr]error // left out of what the engine has
}

// New returns a Node that does nothing until Run.
func New() *Node {
	return &Node{recheck: wake.New(), offers: map[types.NamespacedName]*translate.Offer{}}
}

// Recheck says that the engine or the host has gained or lost something by itself.
// It never blocks.
func (n *Node) Recheck() { n.recheck.Raise() }

// Run follows the source until ctx ends. Nothing is touched before its first batch.
func (n *Node) Run(ctx context.Context, parts Parts) error {
	n.parts = parts
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	background.Go(func() { n.followHost(ctx) })
	if parts.Reporter != nil {
		background.Go(func() { parts.Reporter.run(ctx, n.report) })
	}
	return controller.Follow(ctx, &awaitingCopies{Source: parts.Source}, parts.Options, n.update, parts.Log)
}

func (n *Node) followHost(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.recheck:
		}
		n.mu.Lock()
		if n.snapshot != nil {
			n.apply(n.snapshot)
			n.parts.Reporter.wake()
		}
		n.mu.Unlock()
	}
}

func (n *Node) update(translator *translate.Translator, touched []translate.ID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	changed := n.updateOffers(translator, touched) || n.snapshot == nil
	if changed && n.parts.Host != nil {
		n.parts.Host.Sync(n.poolAddresses())
	}
	n.apply(translator.Snapshot())
	if changed {
		n.parts.Reporter.wake()
	}
}

func (n *Node) updateOffers(translator *translate.Translator, touched []translate.ID) (changed bool) {
	for _, id := range touched {
		if name, isGateway := id.Gateway(); isGateway {
			offer := translator.OfferOf(name)
			changed = changed || !reflect.DeepEqual(offer, n.offers[name])
			if n.offers[name] = offer; offer == nil {
				delete(n.offers, name)
			}
		}
	}
	return changed
}

func (n *Node) poolAddresses() (all []netip.Addr) {
	for _, offer := range n.offers {
		all = append(all, offer.PoolAddresses...)
	}
	slices.SortFunc(all, netip.Addr.Compare)
	return slices.Compact(all)
}

// apply keeps the addresses that the host refused from the engine. One of them may be
// the node's own, where steering would take a port from its daemons.
func (n *Node) apply(snapshot *config.Snapshot) {
	var refused map[netip.Addr]error
	if n.parts.Host != nil {
		refused = n.parts.Host.Refused()
	}
	same := snapshot == n.snapshot && maps.EqualFunc(refused, n.refused, func(_, _ error) bool { return true })
	if n.snapshot, n.refused = snapshot, refused; same {
		return
	}
	if len(refused) > 0 {
		ports := slices.DeleteFunc(slices.Clone(snapshot.Ports), func(p *config.Port) bool { return refused[p.Address.IP] != nil })
		snapshot = &config.Snapshot{Ports: ports, Services: snapshot.Services}
	}
	n.parts.Engine.Apply(snapshot)
}

func (n *Node) report() api.NodeReportSpec {
	n.mu.Lock()
	defer n.mu.Unlock()
	report := api.NodeReportSpec{NodeName: n.parts.Options.NodeName}
	state := translate.HostState{Refused: n.refused, Unavailable: n.parts.Engine.Unavailable()}
	if host := n.parts.Host; host != nil {
		state.Elsewhere, report.HeldAddresses = host.Elsewhere(), int32(len(host.Held()))
	}
	for _, offer := range n.offers {
		report.Gateways = append(report.Gateways, offer.Outcome(state))
	}
	slices.SortFunc(report.Gateways, func(a, b api.ServedGateway) int {
		return strings.Compare(a.Gateway.Key().String(), b.Gateway.Key().String())
	})
	return report
}
