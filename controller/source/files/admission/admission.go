// Package admission does to a manifest what the API server does on creation:
// strict decoding, defaults and validation.
package admission

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

// ID names an object. No two kinds that Sluice reads share a name.
type ID struct{ Kind, Namespace, Name string }

// String gives "Kind namespace/name", or as much of that as there is.
func (id ID) String() string {
	switch {
	case id.Name == "":
		return id.Kind
	case id.Namespace == "":
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// Compare orders IDs by kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Verdict is what became of one manifest. One of a kind that does not concern
// Sluice has neither an Object nor Errors.
type Verdict struct {
	ID     ID
	Object objects.Object
	Errors []error
	// Incidental marks a Secret or ConfigMap with nothing in it for Sluice. It
	// serves only to tell whoever refers to it what it lacks.
	Incidental bool
	// Lock is set for an EdgePolicy that may be meant to keep somebody out. It is the
	// Object or, beside Errors, has only the targets, and none unless all can be read.
	Lock *api.EdgePolicy
	// Unread is set only if there is neither an Object nor Errors.
	Unread *Unread
}

// Strict reports whether a field that was given twice is a fault. Charts repeat
// labels, and kubectl lets that pass, so only what is about routing is held to it.
func (v Verdict) Strict() bool {
	return (v.Object != nil || v.Errors != nil) && !isStore(v.ID.Kind)
}

// Admit judges a manifest, given as decoded JSON, which it may change.
func Admit(manifest map[string]any) Verdict {
	u := &unstructured.Unstructured{Object: manifest}
	lock := lockOf(u)
	verdict := judge(u)
	if verdict.Lock = lock; lock != nil && verdict.Object != nil {
		verdict.Lock = verdict.Object.(*api.EdgePolicy)
	}
	return verdict
}

func judge(u *unstructured.Unstructured) Verdict {
	k, err := kindOf(u)
	if err != nil {
		return Verdict{ID: ID{u.GetKind(), u.GetNamespace(), u.GetName()}, Errors: []error{err}}
	}
	if k == nil {
		return Verdict{Unread: unreadOf(u)}
	}
	verdict := Verdict{ID: k.identify(u), Incidental: isIncidental(u)}
	verdict.Object, verdict.Errors = k.admit(u, verdict.ID.Namespace)
	if verdict.Incidental && verdict.Object == nil {
		return Verdict{}
	}
	return verdict
}

// kind is one version of a kind that Sluice reads.
type kind struct {
	namespaced bool
	validName  validation.ValidateNameFunc
	// decode checks everything but the values of the metadata. Beside errors
	// it still returns the object, if one can be made.
	decode func(manifest map[string]any) (objects.Object, []error)
}

func (k *kind) identify(u *unstructured.Unstructured) ID {
	id := ID{Kind: u.GetKind(), Name: u.GetName()}
	if k.namespaced {
		if id.Namespace = u.GetNamespace(); id.Namespace == "" {
			id.Namespace = metav1.NamespaceDefault
		}
	}
	return id
}

func (k *kind) admit(u *unstructured.Unstructured, namespace string) (objects.Object, []error) {
	dropServerFields(u)
	object, errs := k.decode(u.Object)
	if object == nil {
		return nil, errs
	}
	object.SetNamespace(namespace)
	invalid := validation.ValidateObjectMetaAccessor(object, k.namespaced, k.validName, field.NewPath("metadata"))
	if errs = append(asErrors(invalid), errs...); len(errs) > 0 {
		return nil, errs
	}
	return object, nil
}

// dropServerFields removes what an exported object has that says nothing about
// routing. The creation time stays, since the older of two rivals wins.
func dropServerFields(u *unstructured.Unstructured) {
	delete(u.Object, "status")
	for _, name := range []string{"managedFields", "resourceVersion", "generation", "selfLink"} {
		unstructured.RemoveNestedField(u.Object, "metadata", name)
	}
}

func typeOf(u *unstructured.Unstructured) (schema.GroupVersionKind, error) {
	if u.GetAPIVersion() == "" || u.GetKind() == "" {
		return schema.GroupVersionKind{}, errors.New("apiVersion and kind are required")
	}
	version, err := schema.ParseGroupVersion(u.GetAPIVersion())
	if err != nil {
		return schema.GroupVersionKind{}, fmt.Errorf("apiVersion: %w", err)
	}
	return version.WithKind(u.GetKind()), nil
}

func asErrors(list field.ErrorList) []error {
	errs := make([]error, len(list))
	for i, err := range list {
		errs[i] = err
	}
	return errs
}
