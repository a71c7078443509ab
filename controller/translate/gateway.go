package translate

import (
	"net/netip"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
)

type gatewaySpec struct {
	meta
	*gatewayv1.GatewaySpec
}

// gateway is one of our Gateways, judged apart from all others.
type gateway struct {
	meta
	name      objectName
	listeners []*listener
	ips       []netip.Addr // the zero Addr stands for every address

	rejected   problems // so that nothing is served
	unusable   problems // addresses that are left out of ips
	unresolved problems
	ignored    []string // fields that are set but have no effect
}

// updateGateways judges the Gateways that changed, and shares out ports again
// if there were any.
func (t *Translator) updateGateways() {
	changed := false
	t.gatewayStage.Run(func(name objectName, r *track.Reader) bool {
		spec, exists := t.inputs.gateways.Get(r, name)
		var g *gateway
		if exists {
			g = t.translateGateway(r, name, spec)
		}
		if g == nil {
			t.publishParent(name, parent{})
		}
		changed = changed || g != t.gateways[name]
		put(t.gateways, name, g)
		return exists
	})
	if changed {
		for _, p := range sharePorts(t.gateways) {
			t.publishParent(p.name, p)
		}
	}
}

func (t *Translator) publishParent(name objectName, p parent) {
	if t.parents.Put(name, p, p.gateway != nil) {
		t.batch.touched.add(gatewayID(name))
		t.batch.stalePorts.add(name)
	}
}

// translateGateway returns nil for a Gateway that is not ours.
func (t *Translator) translateGateway(r *track.Reader, name objectName, spec *gatewaySpec) *gateway {
	g := &gateway{meta: spec.meta, name: name, listeners: translateListeners(spec.Listeners)}
	if !t.options.AnyClass {
		class, ours := t.inputs.classes.Get(r, string(spec.GatewayClassName))
		if !ours {
			return nil
		}
		g.rejected.add(class.rejected, "GatewayClass %s", spec.GatewayClassName)
	}
	g.readAddresses(spec.Addresses)
	g.checkUnsupported(spec.GatewaySpec)
	return g
}

func (g *gateway) checkUnsupported(spec *gatewayv1.GatewaySpec) {
	if ref := orZero(spec.Infrastructure).ParametersRef; ref != nil {
		g.rejected.add(unsupportedParameters(ref.Kind, ref.Name), "infrastructure.parametersRef")
	}
	if orZero(orZero(spec.TLS).Backend).ClientCertificateRef != nil {
		g.unresolved = problemf(gatewayv1.GatewayReasonInvalidClientCertificateRef,
			"tls.backend.clientCertificateRef: TLS to backends is not supported")
	}
	if from := orZero(orZero(spec.AllowedListeners).Namespaces).From; ptr.Deref(from, gatewayv1.NamespacesFromNone) != gatewayv1.NamespacesFromNone {
		g.ignored = append(g.ignored, "allowedListeners")
	}
	if spec.DefaultScope == gatewayv1.GatewayDefaultScopeAll {
		g.ignored = append(g.ignored, "defaultScope")
	}
}
