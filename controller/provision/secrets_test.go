package provision

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/controller/api"
)

func TestSecretCopies(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		original := &corev1.Secret{ObjectMeta: named("shop", "tls"), Data: map[string][]byte{"tls.crt": []byte("old"), "tls.key": []byte("key")}}
		theCopy := api.CopySecret(original, api.DefaultNamespace)
		c.create(&corev1.Secret{ObjectMeta: named("shop", "unnamed")}, &corev1.Secret{ObjectMeta: named(api.DefaultNamespace, "theirs")})
		demand := demandOf(web)
		demand.Ports, demand.Secrets = nil, []name{{Namespace: "shop", Name: "tls"}}
		c.demand(web, demand)
		c.demand(blog, demand)
		c.expectWrites()
		c.create(original)
		c.expectWrites("create Secret")

		edit(c, original, func(s *corev1.Secret) { s.Data = map[string][]byte{"tls.crt": []byte("new")} })
		c.expectWrites("patch Secret")
		edit(c, theCopy, func(*corev1.Secret) {})
		equal(t, "data", theCopy.Data, original.Data)

		c.demand(web, nil)
		c.expectWrites()
		c.delete(original)
		c.expectWrites("delete Secret")
		equal(t, "secrets left", len(stored[*corev1.Secret](c)), 2)
	})
}

func TestACopyHasOnlyTheKeysThatAreUsed(t *testing.T) {
	inCluster(t, serviceMode, func(c *cluster) {
		value := []byte("x")
		original := &corev1.Secret{ObjectMeta: named("shop", "both"), Data: map[string][]byte{"tls.crt": value, "tls.key": value, "auth": value, "token": value}}
		policy := &api.EdgePolicy{ObjectMeta: named("shop", "lock"), Spec: api.EdgePolicySpec{BasicAuth: &api.BasicAuth{SecretRef: api.SecretRef{Name: "both"}}}}
		expect := func(write string, keys ...string) {
			t.Helper()
			c.expectWrites(write)
			theCopy := api.CopySecret(original, api.DefaultNamespace)
			edit(c, theCopy, func(*corev1.Secret) {})
			equal(t, "keys", slices.Sorted(maps.Keys(theCopy.Data)), keys)
		}
		c.create(original, policy)
		expect("create Secret", "auth")

		demand := demandOf(web)
		demand.Ports, demand.Secrets = nil, []name{{Namespace: "shop", Name: "both"}}
		c.demand(web, demand)
		expect("patch Secret", "auth", "tls.crt", "tls.key")
		c.delete(policy)
		expect("patch Secret", "tls.crt", "tls.key")
	})
}
