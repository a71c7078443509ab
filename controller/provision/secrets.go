package provision

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/provision/internal/keep"
	"sluice.dev/sluice/controller/translate"
)

var secretKind = keep.Kind[*corev1.Secret]{
	Name: "Secret", Writers: 4,
	New: func() *corev1.Secret { return &corev1.Secret{} },
	Ours: func(secret *corev1.Secret) bool {
		_, isCopy := api.OriginalSecret(secret)
		return isCopy || isLabelledOurs(secret)
	},
	Replace: func(have, want *corev1.Secret) bool {
		return ptr.Deref(have.Immutable, false) && !equality.Semantic.DeepEqual(have.Data, want.Data)
	},
	Merge: func(into, want *corev1.Secret) {
		mergeMeta(&into.ObjectMeta, &want.ObjectMeta)
		into.Data = want.Data
	},
}

// copier keeps a copy, where nodes can read it, of each Secret that a Gateway or an
// EdgePolicy names. A copy has only the keys that those who name it have a use for.
type copier struct {
	namespace string
	keeper    *keep.Keeper[*corev1.Secret] // a copy's owner is its original
	originals map[name]*corev1.Secret
	named     relation[name, name] // from a Gateway to its Secrets
	users     relation[name, name] // from an EdgePolicy to its Secret
	due       sets.Set[name]
}

func newCopier(namespace string, keeper *keep.Keeper[*corev1.Secret]) *copier {
	return &copier{namespace, keeper, map[name]*corev1.Secret{}, newRelation[name, name](), newRelation[name, name](), sets.New[name]()}
}

func (c *copier) see(secret *corev1.Secret, deleted bool) {
	key := client.ObjectKeyFromObject(secret)
	if put(c.originals, key, secret, !deleted); c.keysOf(key) != nil {
		c.due.Insert(key)
	}
	if key.Namespace == c.namespace {
		c.keeper.See(secret, deleted)
	}
}

func (c *copier) demand(gateway name, secrets []name) {
	c.due.Insert(c.named.set(gateway, secrets...)...)
}

// seePolicy does not wait for the policy's targets, so that the copy is there before they are.
func (c *copier) seePolicy(policy *api.EdgePolicy, deleted bool) {
	var secrets []name
	if !deleted {
		secrets = translate.SecretsNamedBy(policy)
	}
	c.due.Insert(c.users.set(client.ObjectKeyFromObject(policy), secrets...)...)
}

func (c *copier) keysOf(secret name) (keys []string) {
	if c.named.has(secret) {
		keys = append(keys, api.KeyPairKeys...)
	}
	if c.users.has(secret) {
		keys = append(keys, api.UsersKey)
	}
	return keys
}

func (c *copier) settle() {
	for key := range take(&c.due) {
		if original, keys := c.originals[key], c.keysOf(key); original != nil && keys != nil {
			c.keeper.Keep(key, api.CopySecret(original, c.namespace, keys...))
		} else {
			c.keeper.Keep(key)
		}
	}
	c.keeper.Flush()
	c.keeper.News() // the keeper has logged it, and status shows a node without its certificate
}
