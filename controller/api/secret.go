package api

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// CopyOfAnnotation holds the "namespace/name" of the Secret that a copy stands for.
const CopyOfAnnotation = "sluice.dev/copy-of"

// KeyPairKeys are where a Secret holds a certificate and its private key.
var KeyPairKeys = []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey}

// CopySecret gives the copy that nodes may read, which has the given keys and nothing else.
func CopySecret(original *corev1.Secret, namespace string, keys ...string) *corev1.Secret {
	name := types.NamespacedName{Namespace: original.Namespace, Name: original.Name}
	data := map[string][]byte{}
	for _, key := range keys {
		if value := original.Data[key]; len(value) > 0 {
			data[key] = value
		}
	}
	return &corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: LocalName(name),
		Labels: map[string]string{ManagedByLabel: Manager}, Annotations: map[string]string{CopyOfAnnotation: name.String()},
	}}
}

// OriginalSecret gives the Secret that a copy stands for, or false if this is no copy.
func OriginalSecret(secret *corev1.Secret) (*corev1.Secret, bool) {
	var original types.NamespacedName
	original.Namespace, original.Name, _ = strings.Cut(secret.Annotations[CopyOfAnnotation], "/")
	if secret.Name != LocalName(original) {
		return nil, false
	}
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: original.Namespace, Name: original.Name}, Data: secret.Data}, true
}
