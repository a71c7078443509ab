package translate

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
)

type serviceSpec struct {
	ports        []corev1.ServicePort
	externalName bool
	prefersIPv6  bool
}

func readService(service *corev1.Service) serviceSpec {
	return serviceSpec{
		ports:        service.Spec.Ports,
		externalName: service.Spec.Type == corev1.ServiceTypeExternalName,
		prefersIPv6:  slices.Index(service.Spec.IPFamilies, corev1.IPv6Protocol) == 0,
	}
}

type servicePort struct {
	service objectName
	port    uint16
}

func (s servicePort) key() config.ServiceKey {
	return config.NewServiceKey(s.service.Namespace, s.service.Name, s.port)
}

// appProtocols are those to which the engine's cleartext HTTP/1.1 makes sense.
var appProtocols = []string{"", "http", "tcp", "kubernetes.io/ws"}

func (res *resolver) checkService(s servicePort) problems {
	if _, ok := res.options.backend(s.service); ok {
		return nil
	}
	spec, exists := res.inputs.services.Get(res.reader, s.service)
	switch {
	case !exists:
		return problemf(gatewayv1.RouteReasonBackendNotFound, "Service %s does not exist", s.service)
	case spec.externalName:
		return problemf(gatewayv1.RouteReasonInvalidKind, "Service %s is of type ExternalName, which is not supported", s.service)
	}
	return spec.checkPort(s)
}

func (spec serviceSpec) checkPort(s servicePort) problems {
	port, exists := spec.port(s.port)
	switch {
	case !exists:
		return problemf(gatewayv1.RouteReasonBackendNotFound, "Service %s has no port %d", s.service, s.port)
	case !isTCP(port.Protocol):
		return problemf(gatewayv1.RouteReasonUnsupportedProtocol, "port %d of Service %s is %s, not TCP", s.port, s.service, port.Protocol)
	case !slices.Contains(appProtocols, strings.ToLower(orZero(port.AppProtocol))):
		return problemf(gatewayv1.RouteReasonUnsupportedProtocol,
			"port %d of Service %s has appProtocol %q, which is not supported", s.port, s.service, *port.AppProtocol)
	}
	return nil
}

// port prefers TCP among the ports that have a number.
func (spec serviceSpec) port(number uint16) (found corev1.ServicePort, ok bool) {
	for _, port := range spec.ports {
		if port.Port == int32(number) && (!ok || isTCP(port.Protocol)) {
			found, ok = port, true
		}
	}
	return found, ok
}

func isTCP(protocol corev1.Protocol) bool { return protocol == "" || protocol == corev1.ProtocolTCP }

func (o *Options) backend(service objectName) (addresses []netip.AddrPort, ok bool) {
	if addresses, ok = o.Backends[service.String()]; !ok {
		addresses, ok = o.Backends[service.Name]
	}
	return addresses, ok
}

// updateServices copies the snapshot's map at the first real change.
func (t *Translator) updateServices() (services map[config.ServiceKey]*config.Service, changed bool) {
	services = t.snapshot.Services
	t.endpointStage.Run(func(s servicePort, r *track.Reader) bool {
		var next *config.Service
		if t.serviceUsers[s] > 0 {
			next = &config.Service{Endpoints: t.endpoints(r, s)}
		}
		if key := s.key(); !sameService(services[key], next) {
			if !changed {
				services, changed = maps.Clone(services), true
			}
			put(services, key, next)
		}
		return next != nil
	})
	return services, changed
}

func sameService(a, b *config.Service) bool {
	return a == b || a != nil && b != nil && slices.Equal(a.Endpoints, b.Endpoints)
}
