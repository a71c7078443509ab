package admission

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"sluice.dev/sluice/controller/api"
)

// An EdgePolicy is held to more than other kinds, as whatever is lost of one leaves a route open.

const edgePolicyKind = "EdgePolicy"

// mayBeEdgePolicy holds if either the group or the kind is misspelt.
func mayBeEdgePolicy(gvk schema.GroupVersionKind) bool {
	return gvk.Group == api.GroupVersion.Group || strings.EqualFold(gvk.Kind, edgePolicyKind)
}

// blanks finds the fields that have no value, such as an "allow:" whose entries are all
// commented out. The API server would drop them.
func blanks(path *field.Path, value any) (errs field.ErrorList) {
	fields, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] == nil {
			errs = append(errs, field.Required(path.Child(name), "give it a value or leave it out"))
		}
		errs = append(errs, blanks(path.Child(name), fields[name])...)
	}
	return errs
}
