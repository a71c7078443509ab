package translate

import (
	"crypto/x509"
	"slices"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
)

type policySpec struct {
	meta
	*gatewayv1.BackendTLSPolicySpec
}

// policy is a BackendTLSPolicy, judged apart from all others. An invalid one
// keeps its targets, so that they fail rather than get cleartext.
type policy struct {
	meta
	name    objectName
	targets []policyTarget
	tls     *config.BackendTLS
	ignored []string // fields that are set but have no effect

	invalid    problems
	unresolved problems
	wrongKinds problems // targets that are not Services
}

type policyTarget struct {
	service objectName
	port    string // a name, or empty for every port
}

func (t *Translator) updatePolicies() {
	t.policyStage.Run(func(name objectName, r *track.Reader) bool {
		spec, exists := t.inputs.policies.Get(r, name)
		p := &policy{}
		if exists {
			p = translatePolicy(&resolver{Translator: t, reader: r, from: named(kindTLSPolicy, name)}, spec)
		}
		if t.policies.Put(name, p, exists) {
			t.servicePolicies.Put(name.String(), p, mapped(p.targets, func(target policyTarget) objectName { return target.service }))
			t.targetStage.Schedule(name)
			t.batch.touched.add(named(kindTLSPolicy, name))
		}
		return exists
	})
	t.targetStage.Run(t.checkTargets)
}

func translatePolicy(res *resolver, spec *policySpec) *policy {
	p := &policy{meta: spec.meta, name: res.from.name(), tls: &config.BackendTLS{ServerName: string(spec.Validation.Hostname)}}
	p.readTargets(spec.TargetRefs)
	p.readRoots(res, &spec.Validation)
	p.readNames(spec.Validation.SubjectAltNames)
	if p.invalid != nil {
		p.tls.Roots = x509.NewCertPool() // no rule leads here, and no certificate would pass
	}
	if len(spec.Options) > 0 {
		p.ignored = []string{"options"}
	}
	// The engine keeps its connections for as long as the address is the same.
	if previous, _ := res.policies.Peek(p.name); previous != nil && sameBackendTLS(previous.tls, p.tls) {
		p.tls = previous.tls
	}
	return p
}

func sameBackendTLS(a, b *config.BackendTLS) bool {
	return a.ServerName == b.ServerName && slices.Equal(a.DNSNames, b.DNSNames) && slices.Equal(a.URIs, b.URIs) && a.Roots.Equal(b.Roots)
}

func invalidPolicy(format string, args ...any) problems {
	return problemf(gatewayv1.PolicyReasonInvalid, format, args...)
}

func (p *policy) readTargets(refs []gatewayv1.LocalPolicyTargetReferenceWithSectionName) {
	for i, ref := range refs {
		if kind := groupKind(ref.Group, ref.Kind); kind != serviceKind {
			p.wrongKinds.add(invalidPolicy("%s is not supported as a target, only Service", kind), "targetRefs[%d]", i)
		} else {
			p.targets = appendNew(p.targets, policyTarget{objectName{Namespace: p.name.Namespace, Name: string(ref.Name)}, string(orZero(ref.SectionName))})
		}
	}
}

func (p *policy) readRoots(res *resolver, spec *gatewayv1.BackendTLSPolicyValidation) {
	refs := mapped(spec.CACertificateRefs, func(ref gatewayv1.LocalObjectReference) gatewayv1.ObjectReference {
		return gatewayv1.ObjectReference{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}
	})
	p.tls.Roots, p.unresolved = res.authorities(refs, string(gatewayv1.BackendTLSPolicyReasonInvalidKind))
	switch wellKnown := orZero(spec.WellKnownCACertificates); {
	case (wellKnown == "") == (len(refs) == 0):
		p.invalid = invalidPolicy("exactly one of caCertificateRefs and wellKnownCACertificates is needed")
	case wellKnown == "" && p.tls.Roots == nil:
		p.invalid = slices.Clone(noAuthority)
	case wellKnown != "" && wellKnown != gatewayv1.WellKnownCACertificatesSystem:
		p.invalid = invalidPolicy("wellKnownCACertificates: %q is not supported, only System", wellKnown)
	}
}

func (p *policy) readNames(names []gatewayv1.SubjectAltName) {
	if p.tls.ServerName == "" {
		p.invalid.add(invalidPolicy("is needed"), "hostname")
	}
	for i, name := range names {
		switch {
		case name.Type == gatewayv1.HostnameSubjectAltNameType && name.Hostname != "":
			p.tls.DNSNames = append(p.tls.DNSNames, string(name.Hostname))
		case name.Type == gatewayv1.URISubjectAltNameType && name.URI != "":
			p.tls.URIs = append(p.tls.URIs, string(name.URI))
		default:
			p.invalid.add(invalidPolicy("needs a hostname or a uri, as its type says"), "subjectAltNames[%d]", i)
		}
	}
}

// policyFor gives the policy of a port, or nil. One for the port comes before
// one for the whole Service. A port that only Options.Backends stands for has
// no known name, so a policy for any port may be meant for it.
func (t *Translator) policyFor(r *track.Reader, service objectName, declared *corev1.ServicePort) *policy {
	forPort := t.seniorPolicy(r, service, func(port string) bool { return port != "" && (declared == nil || declared.Name == port) })
	if forPort != nil {
		return forPort
	}
	return t.seniorPolicy(r, service, func(port string) bool { return port == "" })
}

func (t *Translator) seniorPolicy(r *track.Reader, service objectName, wanted func(port string) bool) (senior *policy) {
	for _, m := range t.servicePolicies.Get(r, service) {
		applies := slices.ContainsFunc(m.Value.targets, func(target policyTarget) bool { return target.service == service && wanted(target.port) })
		if applies && (senior == nil || m.Value.Compare(senior.seniority) < 0) {
			senior = m.Value
		}
	}
	return senior
}
