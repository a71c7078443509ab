package translate

import (
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

// SecretsNamedBy lists the Secrets that an object refers to, whether or not it may use
// them. An EdgePolicy may use all that it can name.
func SecretsNamedBy(object objects.Object) []types.NamespacedName {
	var refs []gatewayv1.SecretObjectReference
	switch o := object.(type) {
	case *gatewayv1.Gateway:
		for _, l := range o.Spec.Listeners {
			refs = append(refs, orZero(l.TLS).CertificateRefs...)
		}
		if ref := orZero(orZero(o.Spec.TLS).Backend).ClientCertificateRef; ref != nil {
			refs = append(refs, *ref)
		}
	case *gatewayv1.ListenerSet:
		for _, l := range o.Spec.Listeners {
			refs = append(refs, orZero(l.TLS).CertificateRefs...)
		}
	case *api.EdgePolicy:
		if auth := o.Spec.BasicAuth; auth != nil {
			refs = append(refs, gatewayv1.SecretObjectReference{Name: auth.SecretRef.Name})
		}
	}
	return mapped(refs, func(ref gatewayv1.SecretObjectReference) objectName {
		return referent(ID{Namespace: object.GetNamespace()}, ref.Namespace, ref.Name)
	})
}
