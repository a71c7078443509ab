// Package provision gives each Gateway what it needs from the cluster, and watches
// what comes of that:
//
//	Demand ─> Placement ─> Service ─> EndpointSlices      Service, NodeReports ─> Observation
//	       └> Secret copies
//
// All methods but Run belong to one goroutine, and none of them waits for the API server.
package provision

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/provision/internal/keep"
	"sluice.dev/sluice/controller/translate"
)

// Options configures a Provisioner.
type Options struct {
	// Namespace is Sluice's own.
	Namespace string
	Plan      address.Plan
	Service   ServiceOptions
	// Client must not read from a cache.
	Client client.Client
	// Wake is called, on any goroutine, when Settle has something new. It must not block.
	Wake func()
	Log  *slog.Logger
}

// ServiceOptions shapes the Services of Service mode.
type ServiceOptions struct {
	// Type is LoadBalancer if empty.
	Type              corev1.ServiceType
	Annotations       map[string]string
	LoadBalancerClass string
	SourceRanges      address.Prefixes
	IPFamilyPolicy    corev1.IPFamilyPolicy
}

type name = types.NamespacedName

// Provisioner keeps the objects of all our Gateways, for one term of a leader.
type Provisioner struct {
	options  Options
	gateways map[name]*gateway

	placer   *placer
	services *serviceBook
	mirror   *mirror
	reports  *reports
	copier   *copier

	placementKeeper *keep.Keeper[*api.Placement]
	serviceKeeper   *keep.Keeper[*corev1.Service]
	sliceKeeper     *keep.Keeper[*discoveryv1.EndpointSlice]

	// The Gateways that the next Settle must look at.
	dueService, dueObservation sets.Set[name]
}

// New gives a Provisioner that must be shown everything that exists before its first Settle.
func New(options Options) *Provisioner {
	if options.Service.Type == "" {
		options.Service.Type = corev1.ServiceTypeLoadBalancer
	}
	shared := keep.Options{Client: client.WithFieldOwner(options.Client, api.Manager), Wake: options.Wake, Log: options.Log}
	gateways := map[name]*gateway{}
	return &Provisioner{
		options: options, gateways: gateways,
		placer: newPlacer(options.Plan, gateways), services: newServiceBook(), mirror: newMirror(),
		reports: newReports(options.Plan.Mode == address.Node), copier: newCopier(options.Namespace, keep.New(secretKind, shared)),
		placementKeeper: keep.New(placementKind, shared), serviceKeeper: keep.New(serviceKind, shared), sliceKeeper: keep.New(sliceKind, shared),
		dueService: sets.New[name](), dueObservation: sets.New[name](),
	}
}

// Run writes to the API server until ctx ends.
func (p *Provisioner) Run(ctx context.Context) {
	var keepers sync.WaitGroup
	for _, run := range []func(context.Context){p.copier.keeper.Run, p.placementKeeper.Run, p.serviceKeeper.Run, p.sliceKeeper.Run} {
		keepers.Go(func() { run(ctx) })
	}
	keepers.Wait()
}

// See takes a batch from the cluster source.
func (p *Provisioner) See(changes []objects.Change) {
	for _, change := range changes {
		switch object := change.Object.(type) {
		case *corev1.Secret:
			p.copier.see(object, change.Deleted)
		case *api.EdgePolicy:
			p.copier.seePolicy(object, change.Deleted)
		case *api.Placement:
			p.placementKeeper.See(object, change.Deleted)
			p.placer.seePlacement(object, change.Deleted)
		case *corev1.Service:
			p.serviceKeeper.See(object, change.Deleted)
			p.dueService.Insert(p.services.see(object, change.Deleted)...)
		case *discoveryv1.EndpointSlice:
			p.sliceKeeper.See(object, change.Deleted)
			p.mirror.recall(object)
		case *corev1.Node:
			p.placer.seeNode(object, change.Deleted)
			p.reports.seeNode(object, change.Deleted)
		case *corev1.Pod:
			p.seePod(object, change.Deleted)
		case *api.NodeReport:
			p.reports.seeReport(object, change.Deleted)
		}
	}
}

// Demand says what a Gateway needs, or with nil that it is gone or not ours.
func (p *Provisioner) Demand(gatewayName types.NamespacedName, demand *translate.Demand) {
	p.dueObservation.Insert(gatewayName)
	g := p.gateways[gatewayName]
	switch {
	case g.demands(demand):
		return
	case demand == nil:
		delete(p.gateways, gatewayName)
		demand = &translate.Demand{}
	case g == nil:
		p.gateways[gatewayName] = &gateway{name: gatewayName, Demand: demand}
	default:
		g.Demand = demand
	}
	p.placer.demand(gatewayName, demand)
	p.copier.demand(gatewayName, demand.Secrets)
}

// Settle sets the writers to work, also on what no Gateway needs. It returns the
// Gateways that got a Demand, or whose Observation may have changed.
func (p *Provisioner) Settle() []types.NamespacedName {
	p.copier.settle()
	p.settlePlacements()
	reported := p.reports.settle()
	p.settleEndpoints(p.settleServices(), reported)

	due := take(&p.dueObservation).Insert(reported...).Insert(p.serviceKeeper.News()...).Insert(p.sliceKeeper.News()...)
	return slices.Collect(maps.Keys(due.Delete(name{}))) // orphans have no owner
}

// take empties a set. A map that is merely cleared stays as slow to walk as it was when full.
func take[T comparable](set *sets.Set[T]) sets.Set[T] {
	taken := *set
	*set = sets.New[T]()
	return taken
}
