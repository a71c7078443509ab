package admission

import (
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"sluice.dev/sluice/controller/objects"
)

// builtIn describes one of Kubernetes' own kinds. Their defaults and checks are
// in no importable library, so prepare repeats those that matter to routing.
func builtIn[T any, P interface {
	*T
	objects.Object
}](apiVersion string, namespaced bool, validName validation.ValidateNameFunc, prepare func(P) field.ErrorList) func() versions {
	decode := func(manifest map[string]any) (objects.Object, []error) {
		object, errs := decodeInto(P(new(T)), manifest)
		if object == nil {
			return nil, errs
		}
		return object, append(errs, asErrors(prepare(object.(P)))...)
	}
	return only(apiVersion, &kind{namespaced, validName, decode})
}

// decodeInto returns the object unless a value has the wrong type.
func decodeInto(object objects.Object, manifest map[string]any) (objects.Object, []error) {
	text, err := json.Marshal(manifest)
	if err != nil {
		return nil, []error{err}
	}
	unknown, err := strictjson.UnmarshalStrict(text, object)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = field.TypeInvalid(field.NewPath(mismatch.Field), field.OmitValueType{}, "must be of type "+mismatch.Type.String()+", not "+mismatch.Value)
	}
	if err != nil {
		return nil, []error{err}
	}
	return object, unknown
}

func prepareNamespace(namespace *corev1.Namespace) field.ErrorList {
	metav1.SetMetaDataLabel(&namespace.ObjectMeta, corev1.LabelMetadataName, namespace.Name)
	return nil
}

// invalid turns the messages of Kubernetes' Is… functions into errors.
func invalid(path *field.Path, value any, messages []string) (errs field.ErrorList) {
	for _, message := range messages {
		errs = append(errs, field.Invalid(path, value, message))
	}
	return errs
}

func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}
