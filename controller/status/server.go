package status

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/record"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate"
)

const fieldManager = api.Manager

// Target is one version of one object.
type Target struct {
	translate.ID
	UID             types.UID
	ResourceVersion string
}

// Server is where a Writer's output goes.
type Server interface {
	// Replace sets an object's whole status, and gives its resource version after
	// that. It fails with a conflict unless the object is still the Target.
	Replace(ctx context.Context, target Target, status any) (resourceVersion string, err error)
	// Announce records an Event without waiting.
	Announce(target Target, eventType, reason, message string)
}

// APIServer is the real Server.
type APIServer struct {
	Client metadata.Interface
	Events record.EventRecorder
	// Resource gives the served version of a kind. They all have the same status.
	Resource func(kind string) schema.GroupVersionResource
}

// Replace patches, since an update would need the whole object, and caches are trimmed.
func (s APIServer) Replace(ctx context.Context, target Target, status any) (string, error) {
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": target.ResourceVersion},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil {
		return "", err
	}
	// An older CRD prunes newer fields, and would warn of that at every write.
	options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationIgnore}
	stored, err := s.Client.Resource(s.Resource(target.Kind)).Namespace(target.Namespace).
		Patch(ctx, target.Name, types.JSONPatchType, patch, options, "status")
	if err != nil {
		return "", err
	}
	return stored.ResourceVersion, nil
}

// Announce implements Server.
func (s APIServer) Announce(target Target, eventType, reason, message string) {
	s.Events.Event(&corev1.ObjectReference{
		APIVersion: s.Resource(target.Kind).GroupVersion().String(), Kind: target.Kind,
		Namespace: target.Namespace, Name: target.Name, UID: target.UID,
	}, eventType, reason, message)
}
