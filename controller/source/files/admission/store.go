package admission

import (
	"encoding/base64"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

// isStore picks out the kinds that mostly hold other programs' data, and now
// and then a certificate or passwords.
func isStore(kind string) bool { return kind == "Secret" || kind == "ConfigMap" }

// isIncidental reports whether u is a store that no reference could put to use.
func isIncidental(u *unstructured.Unstructured) bool {
	unnamed := u.GetName() == "" && u.GetGenerateName() != ""
	return isStore(u.GetKind()) && (unnamed || !holdsOurKeys(u.Object))
}

func holdsOurKeys(manifest map[string]any) bool {
	keys := []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey, corev1.ServiceAccountRootCAKey}
	if manifest["kind"] == "Secret" {
		keys = append(keys, api.UsersKey)
	}
	for _, name := range []string{"data", "stringData", "binaryData"} {
		values, _ := manifest[name].(map[string]any)
		for _, key := range keys {
			if _, ok := values[key]; ok {
				return true
			}
		}
	}
	return manifest["type"] == string(corev1.SecretTypeTLS)
}

func decodeConfigMap(manifest map[string]any) (objects.Object, []error) {
	if errs := checkBase64(manifest, "binaryData"); errs != nil {
		return nil, errs
	}
	return decodeInto(new(corev1.ConfigMap), manifest)
}

func decodeSecret(manifest map[string]any) (objects.Object, []error) {
	if errs := checkBase64(manifest, "data"); errs != nil {
		return nil, errs
	}
	secret := new(corev1.Secret)
	object, errs := decodeInto(secret, manifest)
	prepareSecret(secret)
	return object, errs
}

func prepareSecret(secret *corev1.Secret) {
	if secret.Type == "" {
		secret.Type = corev1.SecretTypeOpaque
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
}

// checkBase64 names the key of a bad value, which the JSON decoder does not,
// and never the value, which that may.
func checkBase64(manifest map[string]any, name string) (errs []error) {
	values, _ := manifest[name].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, isText := values[key].(string)
		if _, err := base64.StdEncoding.DecodeString(text); err != nil || !isText && values[key] != nil {
			errs = append(errs, field.Invalid(field.NewPath(name).Key(key), field.OmitValueType{}, "must be base64"))
		}
	}
	return errs
}
