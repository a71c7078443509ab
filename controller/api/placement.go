package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Placement tells the nodes where to serve one Gateway. Sluice's controller writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=".spec.gateway.namespace"
// +kubebuilder:printcolumn:name="Gateway",type=string,JSONPath=".spec.gateway.name"
// +kubebuilder:printcolumn:name="Addresses",type=string,JSONPath=".spec.addresses"
type Placement struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PlacementSpec `json:"spec"`
}

// PlacementSpec has addresses in Pool mode, and ports in the other modes.
type PlacementSpec struct {
	Gateway GatewayRef `json:"gateway"`
	// The pool addresses that belong to this Gateway alone.
	Addresses []string `json:"addresses,omitempty"`
	// The ports that nodes may open.
	Ports []PlacedPort `json:"ports,omitempty"`
}

// PlacedPort lets nodes open one of a Gateway's ports.
type PlacedPort struct {
	Port `json:",inline"`
	// In Service mode, the node pod's port that the Service forwards to.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	TargetPort int32 `json:"targetPort,omitempty"`
	// In Node mode, the nodes on which a pod has this port as a hostPort.
	ExceptNodes []string `json:"exceptNodes,omitempty"`
}

// PlacementList is a list of Placements.
//
// +kubebuilder:object:root=true
type PlacementList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Placement `json:"items"`
}
