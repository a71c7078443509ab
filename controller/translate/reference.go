package translate

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate/internal/track"
)

// resolver follows one object's references. Whatever it looks up, found or
// not, has that object translated again when it changes.
type resolver struct {
	*Translator
	reader *track.Reader
	from   ID
	// secrets collects those that a Gateway and its ListenerSets may use.
	secrets set[objectName]
}

var (
	serviceKind   = schema.GroupKind{Kind: kindService}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
)

func groupKind(group gatewayv1.Group, kind gatewayv1.Kind) schema.GroupKind {
	return schema.GroupKind{Group: string(group), Kind: string(kind)}
}

func referent(from ID, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName) objectName {
	return objectName{Namespace: string(ptr.Deref(namespace, gatewayv1.Namespace(from.Namespace))), Name: string(name)}
}

// checkGrant comes before any lookup, so that a status tells nothing about a
// namespace that its object may not use. Every kind spells the reason alike.
func (res *resolver) checkGrant(kind schema.GroupKind, to objectName) problems {
	fromKind, plural := schema.GroupKind{Group: gatewayv1.GroupName, Kind: res.from.Kind}, res.from.Kind+"s"
	if res.from.Kind == kindEdgePolicy {
		fromKind.Group, plural = api.GroupVersion.Group, "EdgePolicies (group "+api.GroupVersion.Group+")"
	}
	granted := func(to objectName) bool {
		return len(res.inputs.grants.Get(res.reader, permission{fromKind, kind, res.from.Namespace, to})) > 0
	}
	if res.from.Namespace == to.Namespace || granted(objectName{Namespace: to.Namespace}) || granted(to) {
		return nil
	}
	return problemf(gatewayv1.RouteReasonRefNotPermitted,
		"no ReferenceGrant in namespace %s lets %s of namespace %s use %s %s", to.Namespace, plural, res.from.Namespace, kind, to.Name)
}

// permission is one thing that a ReferenceGrant allows.
type permission struct {
	fromKind, toKind schema.GroupKind
	fromNamespace    string
	to               objectName // with no Name for all in the namespace
}

func (t *Translator) storeGrant(name objectName, spec *gatewayv1.ReferenceGrantSpec, present bool) {
	var permissions []permission
	if present {
		permissions = permissionsOf(name.Namespace, spec)
	}
	t.inputs.grants.Put(name.String(), struct{}{}, permissions)
}

func permissionsOf(namespace string, spec *gatewayv1.ReferenceGrantSpec) (permissions []permission) {
	for _, from := range spec.From {
		for _, to := range spec.To {
			permissions = append(permissions, permission{
				fromKind: groupKind(from.Group, from.Kind), fromNamespace: string(from.Namespace),
				toKind: groupKind(to.Group, to.Kind), to: objectName{Namespace: namespace, Name: string(orZero(to.Name))},
			})
		}
	}
	return permissions
}
