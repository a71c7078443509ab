// Package api holds Sluice's own kinds. Users write EdgePolicies. Through the others,
// all in Sluice's own namespace, the controller and the nodes talk:
//
//	controller ── Placement, Secret copies ─> nodes
//	controller <──────────────── NodeReport ─ nodes
//
// Pods of two releases run side by side during an upgrade, and Placements outlive
// both, so a field may be added here but never change its meaning.
//
// +kubebuilder:object:generate=true
// +groupName=sluice.dev
// +versionName=v1alpha1
package api

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

//go:generate go tool -modfile=generator/go.mod controller-gen object crd paths=. output:crd:dir=../../deploy/chart/generated

// GroupVersion is that of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "sluice.dev", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &EdgePolicy{}, &EdgePolicyList{}, &Placement{}, &PlacementList{}, &NodeReport{}, &NodeReportList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// GatewayRef names a Gateway.
type GatewayRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Key gives the name in the form that clients and caches use.
func (r GatewayRef) Key() types.NamespacedName { return types.NamespacedName(r) }

// Port is a port of a Gateway, which several listeners may share.
type Port struct {
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Number int32 `json:"port"`
	// +kubebuilder:validation:Enum=TCP;UDP
	Protocol corev1.Protocol `json:"protocol"`
}

// String gives "53/UDP".
func (p Port) String() string { return fmt.Sprintf("%d/%s", p.Number, p.Protocol) }
