// Package translate turns API objects into the engine's snapshot and into
// statuses. The result depends only on which objects exist, never on the order
// they came in or on a clock, yet a change redoes only what it touches.
//
// Each step reads the ones before it:
//
//	inputs ─> gateways ─> ports won ─> routes ─┬─> match tables ─> Snapshot.Ports
//	                                           └─> endpoints ────> Snapshot.Services
package translate

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
)

// ControllerName is the spec.controllerName of the GatewayClasses that we own.
const ControllerName = "sluice.dev/gateway-controller"

// Options say where and for what source the translator runs.
type Options struct {
	// AnyClass is for files, which no other controller shares: every Gateway
	// is ours, and neither a GatewayClass nor a Namespace needs to exist.
	AnyClass bool
	// NodeName and Zone place this node among endpoints. They may be empty.
	NodeName, Zone string
	// Backends stand for Services, on every port and whether or not they
	// exist. A key is "namespace/name", or "name" for any namespace.
	Backends map[string][]netip.AddrPort
}

// ID names an object.
type ID struct{ Kind, Namespace, Name string }

const (
	kindGatewayClass = "GatewayClass"
	kindGateway      = "Gateway"
	kindHTTPRoute    = "HTTPRoute"
	kindService      = "Service"
)

type objectName = types.NamespacedName

func (id ID) name() objectName { return objectName{Namespace: id.Namespace, Name: id.Name} }

func gatewayID(name objectName) ID { return ID{kindGateway, name.Namespace, name.Name} }

// compare orders a class before Gateways, and those before routes.
func (id ID) compare(other ID) int {
	rank := func(kind string) int { return -slices.Index([]string{kindGateway, kindGatewayClass}, kind) }
	return cmp.Or(rank(id.Kind)-rank(other.Kind), cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Translator holds the current objects and what follows from them. It is not
// safe for concurrent use, but its snapshots are.
type Translator struct {
	options Options
	inputs  inputs

	gatewayStage  track.Stage[objectName]
	routeStage    track.Stage[ID]
	endpointStage track.Stage[servicePort]

	classes  map[string]*class
	gateways map[objectName]*gateway
	parents  track.Table[objectName, parent]
	routes   map[ID]*route

	attachedRoutes counts[listenerID]
	serviceUsers   counts[servicePort]
	tables         matchTables
	ports          map[objectName]gatewayPorts
	snapshot       *config.Snapshot

	batch batch
}

// batch is what one call of Apply has done so far.
type batch struct {
	touched    set[ID]         // objects whose status may have changed
	stalePorts set[objectName] // Gateways whose ports must be built again
}

// New returns a Translator that holds no objects.
func New(options Options) *Translator {
	return &Translator{
		options:        options,
		classes:        map[string]*class{},
		gateways:       map[objectName]*gateway{},
		routes:         map[ID]*route{},
		attachedRoutes: counts[listenerID]{},
		serviceUsers:   counts[servicePort]{},
		tables:         matchTables{listeners: map[listenerID]*listenerTables{}},
		ports:          map[objectName]gatewayPorts{},
		snapshot:       &config.Snapshot{Services: map[config.ServiceKey]*config.Service{}},
	}
}

// Apply takes in a batch of changes, of which the last to each object counts.
// It returns, in order, the objects whose status may have changed or gone.
func (t *Translator) Apply(changes []objects.Change) []ID {
	t.batch = batch{touched: set[ID]{}, stalePorts: set[objectName]{}}
	defer func() { t.batch = batch{} }()
	for _, change := range changes {
		t.store(change)
	}
	t.updateGateways()
	t.routeStage.Run(t.updateRoute)
	for _, listener := range t.tables.compile() {
		t.batch.stalePorts.add(listener.gateway)
	}
	ports, newPorts := t.updatePorts()
	services, newServices := t.updateServices()
	if newPorts || newServices {
		t.snapshot = &config.Snapshot{Ports: ports, Services: services}
	}
	return slices.SortedFunc(maps.Keys(t.batch.touched), ID.compare)
}

// Snapshot returns what to serve. The pointer is the same until that changes.
func (t *Translator) Snapshot() *config.Snapshot { return t.snapshot }
