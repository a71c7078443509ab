package translate

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

func (l *listener) readTLS(res *resolver, spec gatewayv1.ListenerTLSConfig, clients clientChecks) {
	if len(spec.Options) > 0 {
		l.ignored = []string{"tls.options"}
	}
	mode := ptr.Deref(spec.Mode, gatewayv1.TLSModeTerminate)
	if mode == gatewayv1.TLSModePassthrough && l.protocol == gatewayv1.TLSProtocolType {
		return
	}
	if mode != gatewayv1.TLSModeTerminate && mode != "" {
		l.rejected.add(unsupported("%q is not supported on protocol %s", mode, l.protocol), "tls.mode")
	}
	l.terminates, l.tls = true, &config.ServerTLS{}
	l.readCertificates(res, spec.CertificateRefs)
	if l.protocol == gatewayv1.HTTPSProtocolType {
		check := clients.on(l.port.number)
		l.tls.ClientCAs, l.tls.ClientOptional = check.authorities, check.optional
		l.rejected, l.unresolved = append(l.rejected, check.rejected...), append(l.unresolved, check.unresolved...)
	}
}

func (l *listener) readCertificates(res *resolver, refs []gatewayv1.SecretObjectReference) {
	const invalid = gatewayv1.ListenerReasonInvalidCertificateRef
	if len(refs) == 0 {
		l.uncertified = problemf(invalid, "tls.certificateRefs is needed to terminate TLS")
	}
	for i, ref := range refs {
		certificate, found := res.certificate(ref, string(invalid))
		if l.uncertified.add(found, "tls.certificateRefs[%d]", i); found == nil {
			l.tls.Certificates = append(l.tls.Certificates, *certificate)
		}
	}
	l.unresolved = append(l.unresolved, l.uncertified...)
}

// clientCheck is how a port validates client certificates. The zero value asks for none.
type clientCheck struct {
	authorities          *x509.CertPool
	optional             bool
	rejected, unresolved problems
}

// clientChecks holds for the HTTPS listeners of a Gateway and its ListenerSets.
type clientChecks struct {
	byDefault clientCheck
	perPort   map[int32]clientCheck
}

func (c clientChecks) on(port uint16) clientCheck {
	if check, ok := c.perPort[int32(port)]; ok {
		return check
	}
	return c.byDefault
}

func (g *gateway) readClientChecks(res *resolver, spec gatewayv1.FrontendTLSConfig) clientChecks {
	checks := clientChecks{g.readClientCheck(res, spec.Default.Validation, "tls.frontend.default"), map[int32]clientCheck{}}
	for i, override := range spec.PerPort {
		putFirst(checks.perPort, override.Port, g.readClientCheck(res, override.TLS.Validation, fmt.Sprintf("tls.frontend.perPort[%d]", i)))
	}
	return checks
}

func (g *gateway) readClientCheck(res *resolver, spec *gatewayv1.FrontendTLSValidation, field string) (check clientCheck) {
	if spec == nil {
		return check
	}
	authorities, unresolved := res.authorities(spec.CACertificateRefs, string(gatewayv1.ListenerReasonInvalidCACertificateKind))
	check.authorities, check.optional = authorities, spec.Mode == gatewayv1.AllowInsecureFallback
	check.unresolved.add(unresolved, "the Gateway's %s", field)
	if authorities == nil {
		check.rejected.add(noAuthority, "the Gateway's %s", field)
	}
	if check.optional {
		g.insecure.add(problemf(gatewayv1.GatewayReasonConfigurationChanged, "clients without a valid certificate are served"), "%s", field)
	}
	return check
}

// keepServerTLS takes over the settings that did not change, so that the
// engine can keep what it has built on them. Either Gateway may be nil.
func (g *gateway) keepServerTLS(previous *gateway) {
	before := map[listenerID]*config.ServerTLS{}
	for id, l := range listenersOf(orZero(previous).owners) {
		put(before, id, l.tls)
	}
	for id, l := range listenersOf(orZero(g).owners) {
		if l.tls != nil && before[id] != nil && sameServerTLS(before[id], l.tls) {
			l.tls = before[id]
		}
	}
}

func sameServerTLS(a, b *config.ServerTLS) bool {
	sameVersion := func(a, b tls.Certificate) bool { return a.Leaf == b.Leaf }
	return slices.EqualFunc(a.Certificates, b.Certificates, sameVersion) && a.ClientCAs.Equal(b.ClientCAs) && a.ClientOptional == b.ClientOptional
}
