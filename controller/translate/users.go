package translate

import (
	"bytes"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/dataplane/access"
)

// userFile is one version of a Secret's htpasswd file, parsed when first needed. It is
// stored apart from the key pair, so that a new password judges no Gateway again.
type userFile struct {
	text  []byte
	parse func() (map[string]string, error)
}

func (t *Translator) storeUsers(secret *corev1.Secret, present bool) {
	text := secret.Data[api.UsersKey]
	file, _ := t.inputs.userFiles.Peek(nameOf(secret))
	if file == nil || !bytes.Equal(file.text, text) {
		file = &userFile{text, sync.OnceValues(func() (map[string]string, error) { return access.ParseUsers(text) })}
	}
	t.inputs.userFiles.Put(nameOf(secret), file, present && len(text) > 0)
}
