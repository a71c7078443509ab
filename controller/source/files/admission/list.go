package admission

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// IsList reports whether a manifest is a List, or a typed list such as ServiceList.
func IsList(manifest map[string]any) bool {
	gvk, err := typeOf(&unstructured.Unstructured{Object: manifest})
	return err == nil && strings.HasSuffix(gvk.Kind, "List") && !isForeign(gvk.Group)
}

// Items returns a list's items. Those of a typed list get the apiVersion and
// kind that the API server leaves out.
func Items(list map[string]any) ([]any, error) {
	value, present := list["items"]
	items, ok := value.([]any)
	if !ok && (value != nil || !present) {
		return nil, errors.New("items: must be an array")
	}
	kind := strings.TrimSuffix((&unstructured.Unstructured{Object: list}).GetKind(), "List")
	for _, item := range items {
		if manifest, ok := item.(map[string]any); ok && manifest["kind"] == nil && manifest["apiVersion"] == nil {
			manifest["apiVersion"], manifest["kind"] = list["apiVersion"], kind
		}
	}
	return items, nil
}
