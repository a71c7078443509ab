package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeReport says what one of Sluice's node pods serves. The pod writes it when that
// changes, gives it its own name, and owns it.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=".spec.nodeName"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type NodeReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeReportSpec `json:"spec"`
}

// NodeReportSpec is the whole of a report.
type NodeReportSpec struct {
	NodeName string `json:"nodeName"`
	// The Gateways that have a Placement.
	Gateways []ServedGateway `json:"gateways,omitempty"`
	// How many pool addresses the host still has, or refuses traffic on.
	HeldAddresses int32 `json:"heldAddresses,omitempty"`
}

// ServedGateway is what a node has made of one version of a Gateway and its Placement.
type ServedGateway struct {
	Gateway             GatewayRef `json:"gateway"`
	UID                 types.UID  `json:"uid"`
	Generation          int64      `json:"generation"`
	PlacementGeneration int64      `json:"placementGeneration"`
	// The ports that are open, on every address that is not refused.
	Ports            []Port           `json:"ports,omitempty"`
	RefusedPorts     []RefusedPort    `json:"refusedPorts,omitempty"`
	RefusedAddresses []RefusedAddress `json:"refusedAddresses,omitempty"`
	// The on-link addresses that the node is ready for, but is not the holder of.
	Elsewhere []string `json:"elsewhere,omitempty"`
	// The Gateway's own listeners for which the node has no valid certificate.
	Uncertified []string `json:"uncertified,omitempty"`
	// Whether the node enforces EdgePolicies. A release that knows none leaves this out.
	EdgePolicies bool `json:"edgePolicies,omitempty"`
}

// RefusedPort is a port that a node could not take.
type RefusedPort struct {
	Port  `json:",inline"`
	Cause string `json:"cause"`
}

// RefusedAddress is a pool address that a node could not take.
type RefusedAddress struct {
	Address string `json:"address"`
	Cause   string `json:"cause"`
}

// NodeReportList is a list of NodeReports.
//
// +kubebuilder:object:root=true
type NodeReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NodeReport `json:"items"`
}
