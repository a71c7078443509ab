// Package translate turns API objects into the engine's snapshot and into
// statuses. The result depends only on which objects exist, never on the order
// they came in or on a clock, yet a change redoes only what it touches.
//
// Each step reads the ones before it:
//
//	inputs ─┬─> gateways, ListenerSets ─> ports won ─┬─> routes ─┬─> match tables ─> Snapshot.Ports
//	        └─> TLS policies ─> edge policies ───────┘           └─> endpoints ────> Snapshot.Services
package translate

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/address"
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
	// Plan is how a cluster's Gateways get addresses. It is zero for files.
	Plan address.Plan
	// NodeName and Zone place this node among endpoints. They may be empty.
	NodeName, Zone string
	// Backends stand for Services, on every TCP and UDP port and whether or
	// not they exist. A key is "namespace/name", or "name" for any namespace.
	Backends map[string][]netip.AddrPort
	// StatusOnly is for the controller, which serves nothing: the snapshot stays empty.
	StatusOnly bool
}

// ID names an object.
type ID struct{ Kind, Namespace, Name string }

const (
	kindGatewayClass = "GatewayClass"
	kindGateway      = "Gateway"
	kindListenerSet  = "ListenerSet"
	kindHTTPRoute    = "HTTPRoute"
	kindGRPCRoute    = "GRPCRoute"
	kindTLSRoute     = "TLSRoute"
	kindTCPRoute     = "TCPRoute"
	kindUDPRoute     = "UDPRoute"
	kindTLSPolicy    = "BackendTLSPolicy"
	kindEdgePolicy   = "EdgePolicy"
	kindService      = "Service"
)

var kindOrder = []string{
	kindGatewayClass, kindGateway, kindListenerSet, kindHTTPRoute, kindGRPCRoute, kindTLSRoute, kindTCPRoute, kindUDPRoute, kindTLSPolicy, kindEdgePolicy,
}

type objectName = types.NamespacedName

func named(kind string, name objectName) ID { return ID{kind, name.Namespace, name.Name} }

func (id ID) name() objectName { return objectName{Namespace: id.Namespace, Name: id.Name} }

// Gateway gives the object's name, if it is a Gateway.
func (id ID) Gateway() (types.NamespacedName, bool) { return id.name(), id.Kind == kindGateway }

func (id ID) compare(other ID) int {
	if id.Kind != other.Kind {
		return cmp.Or(slices.Index(kindOrder, id.Kind)-slices.Index(kindOrder, other.Kind), cmp.Compare(id.Kind, other.Kind))
	}
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Translator holds the current objects and what follows from them. It is not
// safe for concurrent use, but its snapshots are.
type Translator struct {
	options Options
	inputs  inputs

	gatewayStage  track.Stage[objectName]
	policyStage   track.Stage[objectName]
	targetStage   track.Stage[objectName] // by policy
	edgeStage     track.Stage[objectName]
	routeStage    track.Stage[ID]
	reachStage    track.Stage[objectName] // by EdgePolicy
	endpointStage track.Stage[servicePort]

	classes  map[string]*class
	gateways map[objectName]*gateway
	sites    map[objectName]*site
	members  track.Table[ID, member] // Gateways and ListenerSets, for their statuses
	parents  track.Table[ID, parent] // the same, with only what routes depend on
	routes   map[ID]*route
	contests map[listenerID]*contest

	observations map[objectName]*observation

	policies        track.Table[objectName, *policy]
	servicePolicies track.Index[objectName, *policy]
	missedTargets   track.Table[objectName, missedTargets] // by policy

	edgePolicies    track.Table[objectName, *edgePolicy]
	effects         track.Index[ID, *effect]       // by target
	reaches         track.Table[objectName, reach] // by EdgePolicy
	gatewayPolicies track.Index[ID, ID]            // the EdgePolicies on or below each Gateway

	attachedRoutes  counts[listenerID]
	serviceUsers    counts[servicePort]
	serviceGateways counts[serviceGateway]
	tables          matchTables
	ports           map[objectName]gatewayPorts
	snapshot        *config.Snapshot

	batch batch
}

// batch is what one call of Apply has done so far.
type batch struct {
	touched    set[ID]         // objects whose status may have changed
	stalePorts set[objectName] // Gateways whose ports must be built again
	contested  set[listenerID] // listeners whose contests must be settled again
}

// New returns a Translator that holds no objects.
func New(options Options) *Translator {
	return &Translator{
		options:         options,
		classes:         map[string]*class{},
		gateways:        map[objectName]*gateway{},
		sites:           map[objectName]*site{},
		routes:          map[ID]*route{},
		contests:        map[listenerID]*contest{},
		observations:    map[objectName]*observation{},
		attachedRoutes:  counts[listenerID]{},
		serviceUsers:    counts[servicePort]{},
		serviceGateways: counts[serviceGateway]{},
		tables:          matchTables{listeners: map[listenerID]*listenerTables{}},
		ports:           map[objectName]gatewayPorts{},
		snapshot:        &config.Snapshot{},
	}
}

// Apply takes in a batch of changes, of which the last to each object counts.
// It returns, in order, the objects whose status may have changed or gone.
func (t *Translator) Apply(changes []objects.Change) []ID {
	t.batch = batch{touched: set[ID]{}, stalePorts: set[objectName]{}, contested: set[listenerID]{}}
	defer func() { t.batch = batch{} }()
	for _, change := range changes {
		t.store(change)
	}
	t.updateGateways()
	t.updatePolicies()
	t.updateEdgePolicies()
	t.updateRoutes()
	t.updateReaches()
	if !t.options.StatusOnly {
		t.updateSnapshot()
	}
	return slices.SortedFunc(maps.Keys(t.batch.touched), ID.compare)
}

func (t *Translator) updateSnapshot() {
	ports, newPorts := t.updatePorts()
	services, newServices := t.updateServices()
	if newPorts || newServices {
		t.snapshot = &config.Snapshot{Ports: ports, Services: services}
	}
}

// Snapshot returns what to serve. The pointer is the same until that changes.
func (t *Translator) Snapshot() *config.Snapshot { return t.snapshot }
