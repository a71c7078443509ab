// Package objects is what passes from a source to the translator.
package objects

import (
	"context"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Object is a pointer to a typed, defaulted API object in its storage version:
// a Namespace, Service, EndpointSlice, Secret or ConfigMap, one of our own kinds, or any
// kind of the Gateway API as its v1 type. Nobody changes one after its source has delivered it.
type Object interface {
	metav1.Object
	runtime.Object
}

// Key tells an object from all others, of any kind.
type Key struct {
	Type reflect.Type
	types.NamespacedName
}

// KeyOf gives an object's Key.
func KeyOf(object Object) Key {
	return Key{reflect.TypeOf(object), types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}}
}

// Change is the arrival, replacement or removal of one object.
type Change struct {
	Object  Object
	Deleted bool
}

// Source watches files or a cluster.
type Source interface {
	// Run calls deliver with everything that exists, even if that is nothing,
	// and then with each batch of changes, one call at a time. It returns nil
	// when ctx ends, and an error only if it cannot make the first call.
	Run(ctx context.Context, deliver func([]Change)) error
}
