package admission

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Unread is another gateway's configuration, which someone may think is in force:
// an Ingress, or a policy and its targets.
type Unread struct {
	ID      ID
	Group   string
	Targets []ID
}

// unreadOf gives nil for any other manifest of a kind that Sluice does not read.
func unreadOf(u *unstructured.Unstructured) *Unread {
	unread := &Unread{ID: ID{u.GetKind(), cmp.Or(u.GetNamespace(), metav1.NamespaceDefault), u.GetName()}, Group: u.GroupVersionKind().Group}
	spec, _ := u.Object["spec"].(map[string]any)
	refs, _ := spec["targetRefs"].([]any)
	for _, ref := range append([]any{spec["targetRef"]}, refs...) {
		if fields, ok := ref.(map[string]any); ok {
			text := func(name string) string { value, _ := fields[name].(string); return value }
			unread.Targets = append(unread.Targets, ID{text("kind"), cmp.Or(text("namespace"), unread.ID.Namespace), text("name")})
		}
	}
	if unread.Targets == nil && (unread.Group != "networking.k8s.io" || unread.ID.Kind != "Ingress") {
		return nil
	}
	return unread
}
