package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
)

// To read one more Gateway API kind, name it here.
//go:generate go run ./genschemas GatewayClass Gateway ListenerSet HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute ReferenceGrant BackendTLSPolicy

// versions holds the forms of one kind by apiVersion.
type versions map[string]*kind

// kinds gives, by name, the kinds that Sluice reads. Each is loaded on first use.
var kinds = sync.OnceValue(func() map[string]func() versions {
	all := customKinds()
	all["Namespace"] = builtIn("v1", false, validation.ValidateNamespaceName, prepareNamespace)
	all["Service"] = builtIn("v1", true, validation.NameIsDNSLabel, prepareService)
	all["EndpointSlice"] = builtIn("discovery.k8s.io/v1", true, validation.NameIsDNSSubdomain, prepareEndpointSlice)
	all["Secret"] = only("v1", &kind{true, validation.NameIsDNSSubdomain, decodeSecret})
	all["ConfigMap"] = only("v1", &kind{true, validation.NameIsDNSSubdomain, decodeConfigMap})
	return all
})

func only(apiVersion string, k *kind) func() versions {
	known := versions{apiVersion: k}
	return func() versions { return known }
}

// scheme knows every kind in the groups that Sluice reads from.
var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(s))
	utilruntime.Must(discoveryv1.AddToScheme(s))
	utilruntime.Must(gatewayv1.Install(s))
	utilruntime.Must(api.AddToScheme(s))
	return s
})

const experimentalGroup = "gateway.networking.x-k8s.io"

// goVersions gives, by group, the version whose Go types we use.
var goVersions = map[string]schema.GroupVersion{
	gatewayv1.GroupName:    {Group: gatewayv1.GroupName, Version: "v1"},
	api.GroupVersion.Group: api.GroupVersion,
}

// kindOf returns nil for a manifest that is meant for someone else.
func kindOf(u *unstructured.Unstructured) (*kind, error) {
	gvk, err := typeOf(u)
	if err != nil || isForeign(gvk.Group) && !mayBeEdgePolicy(gvk) {
		return nil, err
	}
	load := kinds()[gvk.Kind]
	if load == nil || isStore(gvk.Kind) && gvk.Group != corev1.GroupName {
		return nil, checkUnread(gvk)
	}
	known := load()
	if k := known[u.GetAPIVersion()]; k != nil {
		return k, nil
	}
	return nil, field.NotSupported(field.NewPath("apiVersion"), u.GetAPIVersion(), slices.Sorted(maps.Keys(known)))
}

// isForeign tells another project's group, which may have a Gateway or a
// Service of its own, from a misspelling of ours, which leaves one end intact.
func isForeign(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, "k8s.io") && !strings.HasPrefix(group, "gateway.networking")
}

// checkUnread objects to a kind that its author must have meant for Sluice.
func checkUnread(gvk schema.GroupVersionKind) error {
	switch {
	case gvk.Group == experimentalGroup:
		return fmt.Errorf("kind: Sluice does not serve %s", gvk.Kind)
	case (scheme().IsGroupRegistered(gvk.Group) || mayBeEdgePolicy(gvk)) && !scheme().Recognizes(gvk):
		return fmt.Errorf("kind: %s has no kind %q", gvk.GroupVersion(), gvk.Kind)
	}
	return nil
}
