package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

// addBackend keeps a backend that does not resolve, so that its share of the
// requests fails rather than going to the others.
func (r *rule) addBackend(res *routeResolver, ref gatewayv1.BackendRef, filters config.Filters) {
	service, found := r.use(res, ref.BackendObjectReference)
	r.unresolved.add(found, "backendRefs[%d]", len(r.action.Backends))
	r.action.Backends = append(r.action.Backends, config.Backend{Weight: uint32(max(0, ptr.Deref(ref.Weight, 1))), Service: service, Filters: filters})
}

// serviceUses is the Services that a rule or an EdgePolicy names.
type serviceUses struct {
	services      []servicePort // that it sends to
	policyTargets []objectName  // those to which BackendTLSPolicies apply
}

// use gives the zero key for a reference that does not resolve.
func (u *serviceUses) use(res *routeResolver, ref gatewayv1.BackendObjectReference) (config.ServiceKey, problems) {
	s, found := res.servicePort(ref)
	if found != nil {
		return config.ServiceKey{}, found
	}
	if res.plaintext {
		u.policyTargets = append(u.policyTargets, s.service)
	}
	if found = res.checkService(s); found != nil {
		return config.ServiceKey{}, found
	}
	u.services = append(u.services, s)
	return s.key(), nil
}

func (res *routeResolver) servicePort(ref gatewayv1.BackendObjectReference) (servicePort, problems) {
	name := referent(res.from, ref.Namespace, ref.Name)
	if kind := groupKind(orZero(ref.Group), ptr.Deref(ref.Kind, kindService)); kind != serviceKind {
		return servicePort{}, problemf(gatewayv1.RouteReasonInvalidKind, "%s is not supported as a backend, only Service", kind)
	}
	if found := res.checkGrant(serviceKind, name); found != nil {
		return servicePort{}, found
	}
	number, ok := portNumber(orZero(ref.Port))
	if !ok {
		return servicePort{}, problemf(gatewayv1.RouteReasonBackendNotFound, "the reference to Service %s needs a port from 1 to 65535", name)
	}
	return servicePort{name, port{number, res.from.Kind == kindUDPRoute}}, nil
}

func (res *routeResolver) checkService(s servicePort) problems {
	spec, exists := res.inputs.services.Get(res.reader, s.service)
	declared := spec.find(s.port)
	switch _, overridden := res.options.backend(s.service); {
	case overridden:
	case !exists:
		return problemf(gatewayv1.RouteReasonBackendNotFound, "Service %s does not exist", s.service)
	case spec.externalName:
		return problemf(gatewayv1.RouteReasonInvalidKind, "Service %s is of type ExternalName, which is not supported", s.service)
	case declared == nil:
		return spec.missingPort(s)
	}
	return res.checkProtocol(s, declared)
}

func (spec serviceSpec) missingPort(s servicePort) problems {
	at := slices.IndexFunc(spec.ports, func(p corev1.ServicePort) bool { return p.Port == int32(s.number) })
	if at < 0 {
		return problemf(gatewayv1.RouteReasonBackendNotFound, "Service %s has no port %d", s.service, s.number)
	}
	return problemf(gatewayv1.RouteReasonUnsupportedProtocol,
		"port %d of Service %s is %s, not %s", s.number, s.service, cmp.Or(spec.ports[at].Protocol, corev1.ProtocolTCP), s.protocol())
}

// The API counts such a backend as invalid, but names no reason.
const reasonInvalidTLSPolicy = "InvalidBackendTLSPolicy"

// checkProtocol sees that nothing goes in the clear to a port that expects TLS.
func (res *routeResolver) checkProtocol(s servicePort, declared *corev1.ServicePort) problems {
	if !res.plaintext {
		return nil
	}
	p := res.policyFor(res.reader, s.service, declared)
	switch protocol, known := appProtocolOf(declared); {
	case p != nil && p.invalid != nil:
		return problemf(reasonInvalidTLSPolicy, "BackendTLSPolicy %s of Service %s is not valid", p.name, s.service)
	case res.from.Kind == kindTLSRoute:
	case !known:
		return unsupportedAppProtocol(s, declared, "is not supported")
	case protocol.needsTLS && p == nil:
		return unsupportedAppProtocol(s, declared, "needs a BackendTLSPolicy")
	}
	return nil
}

func unsupportedAppProtocol(s servicePort, declared *corev1.ServicePort, why string) problems {
	return problemf(gatewayv1.RouteReasonUnsupportedProtocol,
		"port %d of Service %s has appProtocol %q, which %s", s.number, s.service, *declared.AppProtocol, why)
}
