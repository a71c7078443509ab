package provision

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"sluice.dev/sluice/controller/api"
)

// The prefixes of the entries in api.OwnedAnnotation.
const (
	ownedLabel = "label:"
	ownedNote  = "annotation:"
)

func isLabelledOurs(object metav1.Object) bool {
	return object.GetLabels()[api.ManagedByLabel] == api.Manager
}

// recordOwned lists all of an object's labels and annotations as ours, and the given fields.
func recordOwned(meta *metav1.ObjectMeta, fields ...string) {
	delete(meta.Annotations, api.OwnedAnnotation)
	for key := range meta.Labels {
		fields = append(fields, ownedLabel+key)
	}
	for key := range meta.Annotations {
		fields = append(fields, ownedNote+key)
	}
	slices.Sort(fields)
	metav1.SetMetaDataAnnotation(meta, api.OwnedAnnotation, strings.Join(fields, " "))
}

func ownedIn(meta *metav1.ObjectMeta) []string {
	return strings.Fields(meta.Annotations[api.OwnedAnnotation])
}

func mergeMeta(into, want *metav1.ObjectMeta) {
	for _, entry := range ownedIn(into) {
		if key, found := strings.CutPrefix(entry, ownedLabel); found {
			delete(into.Labels, key)
		} else if key, found := strings.CutPrefix(entry, ownedNote); found {
			delete(into.Annotations, key)
		}
	}
	into.Labels, into.Annotations = overlay(into.Labels, want.Labels), overlay(into.Annotations, want.Annotations)
	for _, owner := range want.OwnerReferences {
		if !slices.ContainsFunc(into.OwnerReferences, func(r metav1.OwnerReference) bool { return reflect.DeepEqual(r, owner) }) {
			rival := func(r metav1.OwnerReference) bool { return r.UID == owner.UID || ptr.Deref(r.Controller, false) }
			into.OwnerReferences = append(slices.DeleteFunc(into.OwnerReferences, rival), owner)
		}
	}
}

// overlay gives a new map in which later layers win.
func overlay(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// controlledBy does not block the owner's deletion: a foreground one would wait for an
// object that we put back for as long as the owner exists.
func controlledBy(kind schema.GroupVersionKind, owner metav1.Object) []metav1.OwnerReference {
	reference := metav1.NewControllerRef(owner, kind)
	reference.BlockOwnerDeletion = nil
	return []metav1.OwnerReference{*reference}
}
