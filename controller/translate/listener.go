package translate

import (
	"iter"
	"math"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

// protocols says which routes attach to a listener, and what its port speaks.
// Listeners can share a port only if they agree on that.
var protocols = map[gatewayv1.ProtocolType]struct {
	routeKinds []string
	wire       config.Protocol
}{
	gatewayv1.HTTPProtocolType:  {[]string{kindHTTPRoute, kindGRPCRoute}, config.HTTP},
	gatewayv1.HTTPSProtocolType: {[]string{kindHTTPRoute, kindGRPCRoute}, config.TLS},
	gatewayv1.TLSProtocolType:   {[]string{kindTLSRoute}, config.TLS},
	gatewayv1.TCPProtocolType:   {[]string{kindTCPRoute}, config.TCP},
	gatewayv1.UDPProtocolType:   {[]string{kindUDPRoute}, config.UDP},
}

// terms is the part of a listener that decides which routes attach, and how.
type terms struct {
	name       string
	protocol   gatewayv1.ProtocolType
	port       port
	hostname   string // empty for any
	terminates bool   // TLS
	routeKinds []string
	namespaces namespaceFilter
}

type listener struct {
	*terms
	tls     *config.ServerTLS // if it terminates
	ignored []string          // fields that are set but have no effect
	// holds says that the listener has its hostname on its port, even if it
	// is not served, so that no other listener gets that traffic.
	holds bool

	rejected    problems
	conflicts   problems
	overlaps    problems
	unresolved  problems
	uncertified problems // those of unresolved that leave it without certificates
}

type listenerID struct {
	parent ID
	name   string
}

func (t *terms) wire() config.Protocol { return protocols[t.protocol].wire }

func (t *terms) carriesHTTP() bool {
	return slices.Contains(protocols[t.protocol].routeKinds, kindHTTPRoute)
}

func listenersOf(owners []*owner) iter.Seq2[listenerID, *listener] {
	return func(yield func(listenerID, *listener) bool) {
		for _, o := range owners {
			for _, l := range o.listeners {
				if !yield(listenerID{o.id, l.name}, l) {
					return
				}
			}
		}
	}
}

func translateListeners(res *resolver, specs []gatewayv1.Listener, clients clientChecks) []*listener {
	return mapped(specs, func(spec gatewayv1.Listener) *listener {
		l := &listener{terms: &terms{name: string(spec.Name), protocol: spec.Protocol}}
		l.readPlace(&spec)
		if l.wire() == config.TLS {
			l.readTLS(res, orZero(spec.TLS), clients)
		}
		allowed := orZero(spec.AllowedRoutes)
		l.readKinds(allowed.Kinds)
		l.readNamespaces(res.from.Namespace, orZero(allowed.Namespaces))
		return l
	})
}

func (l *listener) readPlace(spec *gatewayv1.Listener) {
	_, supported := protocols[l.protocol]
	if !supported {
		l.rejected = problemf(gatewayv1.ListenerReasonUnsupportedProtocol, "protocol %s is not supported", l.protocol)
	}
	number, inRange := portNumber(spec.Port)
	if !inRange {
		l.rejected.add(problemf(gatewayv1.ListenerReasonPortUnavailable, "%d is out of range", spec.Port), "port")
	}
	l.port, l.holds = port{number, l.wire() == config.UDP}, supported && inRange
	if l.hasHostnames() {
		l.hostname = string(orZero(spec.Hostname))
	}
}

func (t *terms) hasHostnames() bool { return t.wire() == config.HTTP || t.wire() == config.TLS }

func portNumber(number int32) (port uint16, ok bool) {
	if number < 1 || number > math.MaxUint16 {
		return 0, false
	}
	return uint16(number), true
}

func (l *listener) readKinds(kinds []gatewayv1.RouteGroupKind) {
	possible := protocols[l.protocol].routeKinds
	if len(kinds) == 0 {
		l.routeKinds = possible
	}
	for i, kind := range kinds {
		group := ptr.Deref(kind.Group, gatewayv1.GroupName)
		if group == gatewayv1.GroupName && slices.Contains(possible, string(kind.Kind)) {
			l.routeKinds = appendNew(l.routeKinds, string(kind.Kind))
			continue
		}
		l.unresolved.add(problemf(gatewayv1.ListenerReasonInvalidRouteKinds,
			"%s is not supported on protocol %s", groupKind(group, kind.Kind), l.protocol), "allowedRoutes.kinds[%d]", i)
	}
}

func (l *listener) readNamespaces(home string, spec gatewayv1.RouteNamespaces) {
	var found problems
	l.namespaces, found = newNamespaceFilter(home, ptr.Deref(spec.From, gatewayv1.NamespacesFromSame), spec.Selector)
	l.rejected.add(found, "allowedRoutes.namespaces.selector")
}
