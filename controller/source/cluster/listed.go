package cluster

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"sluice.dev/sluice/controller/objects"
)

// Listed is a kind that nodes watch, for a program that lists it once.
type Listed struct {
	schema.GroupKind
	// Empty is of the Go type that any served version fits. Copy it before use.
	Empty objects.Object
	// Namespace is empty for all.
	Namespace string
	// Optional says that nodes serve without the kind's CRD.
	Optional bool
}

// NodeKinds are those of the installation in a namespace.
func NodeKinds(namespace string) (kinds []Listed) {
	for _, k := range kindsFor(Options{Role: Node, Namespace: namespace}) {
		kinds = append(kinds, Listed{k.GroupKind, k.object, k.namespace, k.optional})
	}
	return kinds
}
