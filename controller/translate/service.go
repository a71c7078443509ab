package translate

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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

// port is a number on TCP or on UDP, which have nothing to do with each other.
type port struct {
	number uint16
	udp    bool
}

func (p port) protocol() corev1.Protocol {
	if p.udp {
		return corev1.ProtocolUDP
	}
	return corev1.ProtocolTCP
}

func (p port) speaks(protocol corev1.Protocol) bool {
	return cmp.Or(protocol, corev1.ProtocolTCP) == p.protocol()
}

type servicePort struct {
	service objectName
	port
}

func (s servicePort) key() config.ServiceKey {
	key := config.NewServiceKey(s.service.Namespace, s.service.Name, s.number)
	if s.udp {
		return key.UDP()
	}
	return key
}

// find returns nil if the Service has no such port.
func (spec serviceSpec) find(p port) *corev1.ServicePort {
	for i, declared := range spec.ports {
		if declared.Port == int32(p.number) && p.speaks(declared.Protocol) {
			return &spec.ports[i]
		}
	}
	return nil
}

// appProtocol is what a port's appProtocol asks of HTTP.
type appProtocol struct {
	version  config.Version
	needsTLS bool
}

var appProtocols = map[string]appProtocol{
	"": {}, "tcp": {}, "http": {}, "grpc-web": {},
	"https": {needsTLS: true}, "tls": {needsTLS: true},
	"kubernetes.io/ws": {config.HTTP1, false}, "ws": {config.HTTP1, false},
	"kubernetes.io/wss": {config.HTTP1, true}, "wss": {config.HTTP1, true},
	"kubernetes.io/h2c": {config.HTTP2, false}, "h2c": {config.HTTP2, false},
	"http2": {config.HTTP2, false}, "grpc": {config.HTTP2, false},
	"h2": {config.HTTP2, true}, "grpcs": {config.HTTP2, true},
}

func appProtocolOf(declared *corev1.ServicePort) (_ appProtocol, known bool) {
	protocol, known := appProtocols[strings.ToLower(orZero(orZero(declared).AppProtocol))]
	return protocol, known
}

func (o *Options) backend(service objectName) (addresses []netip.AddrPort, ok bool) {
	if addresses, ok = o.Backends[service.String()]; !ok {
		addresses, ok = o.Backends[service.Name]
	}
	return addresses, ok
}

func (t *Translator) updateServices() (_ config.Services, changed bool) {
	changes := map[config.ServiceKey]*config.Service{}
	t.endpointStage.Run(func(s servicePort, r *track.Reader) bool {
		var next *config.Service
		if t.serviceUsers[s] > 0 {
			next = t.translateService(r, s)
		}
		if key := s.key(); !sameService(t.snapshot.Services.Get(key), next) {
			changes[key] = next
		}
		return next != nil
	})
	return t.snapshot.Services.With(changes), len(changes) > 0
}

func (t *Translator) translateService(r *track.Reader, s servicePort) *config.Service {
	spec, _ := t.inputs.services.Get(r, s.service)
	service := &config.Service{Endpoints: t.endpoints(r, s)}
	if declared := spec.find(s.port); !s.udp {
		protocol, _ := appProtocolOf(declared)
		service.Version, service.TLS = protocol.version, orZero(t.policyFor(r, s.service, declared)).tls
	}
	return service
}

func sameService(a, b *config.Service) bool {
	return a == b || a != nil && b != nil && a.Version == b.Version && a.TLS == b.TLS && slices.Equal(a.Endpoints, b.Endpoints)
}
