package translate

import (
	"crypto/x509"
	"sync"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const caKey = "ca.crt"

// caBundle is one version of a ConfigMap, parsed when first needed.
type caBundle struct {
	text string
	pool func() *x509.CertPool // nil if there is no certificate
}

func (t *Translator) storeConfigMap(configMap *corev1.ConfigMap, present bool) {
	text := configMap.Data[caKey]
	bundle, _ := t.inputs.configMaps.Peek(nameOf(configMap))
	if bundle == nil || bundle.text != text {
		bundle = &caBundle{text, sync.OnceValue(func() *x509.CertPool {
			if pool := x509.NewCertPool(); pool.AppendCertsFromPEM([]byte(text)) {
				return pool
			}
			return nil
		})}
	}
	t.inputs.configMaps.Put(nameOf(configMap), bundle, present)
}

// authorities pools the references that are valid, and gives nil if none is.
// Listeners and policies have different reasons for a wrong kind.
func (res *resolver) authorities(refs []gatewayv1.ObjectReference, wrongKind string) (pool *x509.CertPool, unresolved problems) {
	for i, ref := range refs {
		bundle, found := res.bundle(ref, wrongKind)
		switch unresolved.add(found, "caCertificateRefs[%d]", i); {
		case found != nil:
		case pool == nil:
			pool = bundle.pool()
		default:
			pool = pool.Clone() // the first bundle's own is shared
			pool.AppendCertsFromPEM([]byte(bundle.text))
		}
	}
	return pool, unresolved
}

func (res *resolver) bundle(ref gatewayv1.ObjectReference, wrongKind string) (*caBundle, problems) {
	const invalid = gatewayv1.ListenerReasonInvalidCACertificateRef
	name, kind := referent(res.from, ref.Namespace, ref.Name), groupKind(ref.Group, ref.Kind)
	if kind != configMapKind {
		return nil, problemf(wrongKind, "%s is not supported for CA certificates, only ConfigMap", kind)
	}
	if found := res.checkGrant(kind, name); found != nil {
		return nil, found
	}
	bundle, exists := res.inputs.configMaps.Get(res.reader, name)
	switch {
	case !exists:
		return nil, problemf(invalid, "ConfigMap %s does not exist", name)
	case bundle.pool() == nil:
		return nil, problemf(invalid, "ConfigMap %s has no valid PEM certificate in %s", name, caKey)
	}
	return bundle, nil
}

// noAuthority has the same reason on listeners and policies.
var noAuthority = problemf(gatewayv1.ListenerReasonNoValidCACertificate, "none of the caCertificateRefs is valid")
