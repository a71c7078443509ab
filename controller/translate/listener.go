package translate

import (
	"maps"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// protocols says which routes attach to a listener, and whether the engine
// speaks its protocol. Attachment does not depend on a listener being served.
var protocols = map[gatewayv1.ProtocolType]struct {
	routeKinds []string
	supported  bool
}{
	gatewayv1.HTTPProtocolType:  {[]string{kindHTTPRoute}, true},
	gatewayv1.HTTPSProtocolType: {[]string{kindHTTPRoute}, false},
}

type listener struct {
	name     string
	protocol gatewayv1.ProtocolType
	port     uint16
	hostname string // empty for any

	routeKinds []string
	from       gatewayv1.FromNamespaces
	selector   labels.Selector

	rejected   problems
	conflicts  problems
	unresolved problems
}

type listenerID struct {
	gateway objectName
	name    string
}

func translateListeners(specs []gatewayv1.Listener) []*listener {
	listeners := make([]*listener, len(specs))
	for i := range specs {
		listeners[i] = translateListener(&specs[i])
	}
	for _, l := range listeners {
		l.findConflicts(listeners)
	}
	return listeners
}

func translateListener(spec *gatewayv1.Listener) *listener {
	l := &listener{name: string(spec.Name), protocol: spec.Protocol, hostname: string(orZero(spec.Hostname))}
	if !protocols[l.protocol].supported {
		l.rejected = problemf(gatewayv1.ListenerReasonUnsupportedProtocol, "protocol %s is not supported", l.protocol)
	}
	var ok bool
	if l.port, ok = portNumber(spec.Port); !ok {
		l.rejected.add(problemf(gatewayv1.ListenerReasonPortUnavailable, "%d is out of range", spec.Port), "port")
	}
	if len(orZero(spec.TLS).CertificateRefs) > 0 {
		l.unresolved = problemf(gatewayv1.ListenerReasonInvalidCertificateRef, "tls.certificateRefs: certificates are not supported")
	}
	allowed := orZero(spec.AllowedRoutes)
	l.readKinds(allowed.Kinds)
	l.readNamespaces(orZero(allowed.Namespaces))
	return l
}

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

func (l *listener) readNamespaces(namespaces gatewayv1.RouteNamespaces) {
	l.from = ptr.Deref(namespaces.From, gatewayv1.NamespacesFromSame)
	if l.from != gatewayv1.NamespacesFromSelector {
		return
	}
	var err error
	if namespaces.Selector == nil {
		l.rejectSelector("is required when from is Selector")
	} else if l.selector, err = namespaceSelector(namespaces.Selector); err != nil {
		l.rejectSelector(err.Error())
	}
}

func (l *listener) rejectSelector(cause string) {
	l.from = gatewayv1.NamespacesFromNone
	l.rejected.add(problemf(gatewayv1.ListenerReasonUnsupportedValue, "%s", cause), "allowedRoutes.namespaces.selector")
}

// namespaceSelector spells matchLabels out in order first. The library ranges
// over that map, so which of several errors it gave would vary between runs.
func namespaceSelector(spec *metav1.LabelSelector) (labels.Selector, error) {
	var all []metav1.LabelSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(spec.MatchLabels)) {
		all = append(all, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{spec.MatchLabels[key]},
		})
	}
	return metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: append(all, spec.MatchExpressions...)})
}

// findConflicts picks no winner: all indistinct listeners are refused.
func (l *listener) findConflicts(all []*listener) {
	for _, other := range all {
		if other != l && other.port == l.port && other.protocol == l.protocol && other.hostname == l.hostname {
			l.conflicts = problemf(gatewayv1.ListenerReasonHostnameConflict, "listener %s has the same port and hostname", other.name)
			return
		}
	}
}
