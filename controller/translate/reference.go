package translate

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
)

// resolver follows one route's references. Whatever it looks up, found or not,
// has the route translated again when it changes.
type resolver struct {
	*Translator
	reader *track.Reader
	route  *routeSpec
}

var serviceKind = schema.GroupKind{Kind: kindService}

func groupKind(group gatewayv1.Group, kind gatewayv1.Kind) schema.GroupKind {
	return schema.GroupKind{Group: string(group), Kind: string(kind)}
}

func referent(from ID, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName) objectName {
	return objectName{Namespace: string(ptr.Deref(namespace, gatewayv1.Namespace(from.Namespace))), Name: string(name)}
}

// backend checks permission before existence, so that a route's status tells
// nothing about a namespace that it may not use.
func (res *resolver) backend(ref gatewayv1.BackendObjectReference) (servicePort, problems) {
	from := res.route.id
	name := referent(from, ref.Namespace, ref.Name)
	if kind := groupKind(orZero(ref.Group), ptr.Deref(ref.Kind, kindService)); kind != serviceKind {
		return servicePort{}, problemf(gatewayv1.RouteReasonInvalidKind, "%s is not supported as a backend, only Service", kind)
	}
	if !res.inputs.permits(res.reader, from, serviceKind, name) {
		return servicePort{}, problemf(gatewayv1.RouteReasonRefNotPermitted,
			"no ReferenceGrant in namespace %s lets %ss of namespace %s use Service %s", name.Namespace, from.Kind, from.Namespace, name.Name)
	}
	port, ok := portNumber(orZero(ref.Port))
	if !ok {
		return servicePort{}, problemf(gatewayv1.RouteReasonBackendNotFound, "the reference to Service %s needs a port from 1 to 65535", name)
	}
	service := servicePort{name, port}
	return service, res.checkService(service)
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

// permits reports whether a Gateway API object may refer to another object.
func (in *inputs) permits(r *track.Reader, from ID, toKind schema.GroupKind, to objectName) bool {
	granted := func(to objectName) bool {
		fromKind := schema.GroupKind{Group: gatewayv1.GroupName, Kind: from.Kind}
		return len(in.grants.Get(r, permission{fromKind, toKind, from.Namespace, to})) > 0
	}
	return from.Namespace == to.Namespace || granted(objectName{Namespace: to.Namespace}) || granted(to)
}
