package translate

import (
	"crypto/tls"
	"net/netip"

	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/translate/internal/track"
)

type gatewaySpec struct {
	meta
	uid types.UID
	*gatewayv1.GatewaySpec
}

// gateway is one of our Gateways with its ListenerSets, judged apart from all
// other Gateways.
type gateway struct {
	meta
	name               objectName
	uid                types.UID
	class              string
	infrastructure     gatewayv1.GatewayInfrastructure
	owners             []*owner // itself, then its ListenerSets by seniority
	backendCertificate *tls.Certificate
	secrets            set[objectName]

	wanted    []netip.Addr // the zero Addr leaves the choice to us
	mode      address.Mode
	placement *placement   // nil until the controller has made one
	ips       []netip.Addr // on a host; the zero Addr stands for all of them

	rejected   problems // so that nothing is served
	unusable   problems // addresses that are left out of wanted
	unresolved problems
	insecure   problems // places that let in clients without a valid certificate
	ignored    []string // fields that are set but have no effect
}

// owner is an object that declares listeners: a Gateway or a ListenerSet.
type owner struct {
	id         ID
	generation int64
	listeners  []*listener
	excluded   problems // why the Gateway does not allow this ListenerSet
}

// updateGateways judges the Gateways that changed, and shares out ports again
// if there were any.
func (t *Translator) updateGateways() {
	changed := false
	t.gatewayStage.Run(func(name objectName, r *track.Reader) bool {
		spec, exists := t.inputs.gateways.Get(r, name)
		var g *gateway
		if exists {
			g = translateGateway(&resolver{Translator: t, reader: r, from: named(kindGateway, name), secrets: set[objectName]{}}, spec)
		}
		if previous := t.gateways[name]; previous != g {
			g.keepServerTLS(previous)
			put(t.gateways, name, g)
			changed = true
		}
		if g == nil {
			delete(t.observations, name)
		}
		return exists
	})
	if changed {
		t.publishSites(sharePorts(t.gateways))
	}
}

// translateGateway returns nil for a Gateway that is not ours.
func translateGateway(res *resolver, spec *gatewaySpec) *gateway {
	g := &gateway{
		meta: spec.meta, name: res.from.name(), uid: spec.uid, class: string(spec.GatewayClassName),
		infrastructure: orZero(spec.Infrastructure), secrets: res.secrets,
	}
	if !res.options.AnyClass {
		class, ours := res.inputs.classes.Get(res.reader, g.class)
		if !ours {
			return nil
		}
		g.rejected.add(class.rejected, "GatewayClass %s", spec.GatewayClassName)
	}
	g.readAddresses(res.options.Plan, spec.Addresses)
	g.place(res)
	g.checkUnsupported(spec.GatewaySpec)
	g.readBackendCertificate(res, orZero(orZero(spec.TLS).Backend).ClientCertificateRef)
	g.readListeners(res, spec.GatewaySpec)
	return g
}

func (g *gateway) readListeners(res *resolver, spec *gatewayv1.GatewaySpec) {
	clients := g.readClientChecks(res, orZero(orZero(spec.TLS).Frontend))
	own := &owner{id: res.from, generation: g.generation, listeners: translateListeners(res, spec.Listeners, clients)}
	g.owners = append([]*owner{own}, translateListenerSets(res, orZero(spec.AllowedListeners), clients)...)
	rationPorts(res.options.Plan, g.owners)
	findConflicts(g.owners)
	findOverlaps(g.owners)
}

func (g *gateway) readBackendCertificate(res *resolver, ref *gatewayv1.SecretObjectReference) {
	if ref != nil {
		var found problems
		g.backendCertificate, found = res.certificate(*ref, string(gatewayv1.GatewayReasonInvalidClientCertificateRef))
		g.unresolved.add(found, "tls.backend.clientCertificateRef")
	}
}

func (g *gateway) checkUnsupported(spec *gatewayv1.GatewaySpec) {
	if ref := g.infrastructure.ParametersRef; ref != nil {
		g.rejected.add(unsupportedParameters(ref.Kind, ref.Name), "infrastructure.parametersRef")
	}
	if spec.DefaultScope == gatewayv1.GatewayDefaultScopeAll {
		g.ignored = append(g.ignored, "defaultScope")
	}
}
