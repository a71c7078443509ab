package api

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// What the chart calls things. A cluster has one installation.
const (
	DefaultNamespace = "sluice-system"
	// ControllerDeployment is also the name of the leader's Lease.
	ControllerDeployment = "sluice-controller"
	NodePodSelector      = "app.kubernetes.io/name=sluice,app.kubernetes.io/component=node"
	ControllerSelector   = "app.kubernetes.io/name=sluice,app.kubernetes.io/component=controller"
)

// Every object that Sluice makes has the label ManagedByLabel, with the value Manager.
const (
	ManagedByLabel  = "app.kubernetes.io/managed-by"
	Manager         = "sluice"
	ManagedSelector = ManagedByLabel + "=" + Manager
)

// SliceManager is the endpointslice.kubernetes.io/managed-by of our EndpointSlices.
// Kubernetes copies a Service's labels to slices of its own, so those do not tell.
const SliceManager = "gateway-controller.sluice.dev"

// OwnedAnnotation lists what Sluice has set on an object that others write to as well,
// so that it can take that away again and leave theirs.
const OwnedAnnotation = "sluice.dev/owned"

// LocalName names what stands in Sluice's namespace for an object of another. The
// hash is long enough that no tenant can find a name which collides with another's.
func LocalName(object types.NamespacedName) string {
	const readable = 64
	text := strings.ReplaceAll(object.Namespace+"-"+object.Name, ".", "-")
	sum := sha256.Sum256([]byte(object.String()))
	return fmt.Sprintf("%s-%x", text[:min(len(text), readable)], sum[:16])
}
