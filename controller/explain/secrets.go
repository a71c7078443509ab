package explain

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

// soundSecrets are those that something refers to with no complaint in its status. No
// explanation depends on what is in a Secret, only on whether it is sound, so none is
// read, whatever the user's rights.
func (s statuses) soundSecrets(loaded []objects.Object) (sound []types.NamespacedName) {
	for _, object := range loaded {
		for _, secret := range translate.SecretsNamedBy(object) {
			mention := regexp.MustCompile(`Secret ` + regexp.QuoteMeta(secret.String()) + `[ ,:]`)
			blames := func(c translate.ScopedCondition) bool { return !c.OK() && mention.MatchString(c.Message) }
			if !slices.ContainsFunc(s.written[idOf(object)], blames) {
				sound = append(sound, secret)
			}
		}
	}
	return sound
}

// standInUser is an htpasswd line that is well formed. No password is ever checked against it.
var standInUser = "stand-in:$2y$05$" + strings.Repeat(".", 53)

// standIns can each serve as a certificate and as a list of users.
func standIns(names []types.NamespacedName) (secrets []objects.Object, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	chain, key, err := cert.GenerateSelfSignedCertKey("stand-in.invalid", nil, nil)
	data := map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key, api.UsersKey: []byte(standInUser)}
	for _, name := range names {
		secrets = append(secrets, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}, Data: data})
	}
	return secrets, err
}
