//go:build e2e

package e2e

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

// The policy stays to the end, so it has a route that no other test uses.
const lockFormat = `
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: lock}
spec:
  targetRefs: [{kind: HTTPRoute, name: locked}]
  %s
`

const usersFormat = `
apiVersion: v1
kind: Secret
metadata: {name: admins}
stringData: {auth: "ann:{SHA}%s", tls.key: private}
`

func (p poolSite) setPassword(t *testing.T, password string) {
	t.Helper()
	hash := sha1.Sum([]byte(password))
	p.apply(t, usersFormat, base64.StdEncoding.EncodeToString(hash[:]))
}

// awaitLock asks each node for the locked path, as "name:password@" or as nobody.
func (p poolSite) awaitLock(t *testing.T, credentials, want string) {
	t.Helper()
	for _, node := range p.Nodes {
		p.through(t, node, p.web)
		p.awaitAnswer(t, strings.Replace(p.url("/admin"), "//", "//"+credentials, 1), want)
	}
}

func (p poolSite) awaitLockReason(t *testing.T, want string) {
	t.Helper()
	p.awaitField(t, "edgepolicy/lock", `{.status.ancestors[*].ancestorRef.name} {.status.ancestors[*].conditions[?(@.type=="Accepted")].reason}`, want)
}

func (p poolSite) edgePolicy(t *testing.T) {
	p.awaitField(t, "crd --selector=gateway.networking.k8s.io/policy=Inherited", "{.items[*].spec.names.kind}", "EdgePolicy")
	p.run(t, "holds from the route's first request", p.policyBeforeRoute)
	p.run(t, "follows its Secret", p.rotatedPassword)
	p.run(t, "closes its route when invalid", p.invalidPolicy)
	p.kubectl(t, "delete", "httproute", "locked")
	p.awaitLockReason(t, "locked Invalid") // no longer below the Gateway
}

func (p poolSite) policyBeforeRoute(t *testing.T) {
	p.apply(t, lockFormat, "access: {allow: []}")
	p.awaitLockReason(t, "locked TargetNotFound")
	p.apply(t, routeFormat, "locked", "/admin", "blue")
	p.awaitLockReason(t, "web Accepted")
	p.awaitLock(t, "", "403")
	p.awaitField(t, "httproute/locked", `{.status.parents[*].conditions[?(@.reason=="Affected")].message}`, "Named by EdgePolicy lock")
	if row := strings.Fields(p.kubectl(t, "get", "edgepolicies", "--no-headers")); strings.Join(row[:len(row)-1], " ") != "lock HTTPRoute locked Accepted" {
		t.Errorf("kubectl get shows %v", row)
	}
}

func (p poolSite) rotatedPassword(t *testing.T) {
	p.setPassword(t, "first")
	p.apply(t, lockFormat, "basicAuth: {secretRef: {name: admins}}")
	p.awaitLock(t, "ann:first@", "200 blue")
	p.awaitLock(t, "", "401")
	data := p.get(t, "secrets "+inSluice, `{.items[?(@.metadata.annotations.sluice\.dev/copy-of=="default/admins")].data}`)
	if !strings.Contains(data, `"auth"`) || strings.Contains(data, "tls.key") {
		t.Errorf("the nodes can read %s, want only auth", data)
	}

	p.setPassword(t, "second")
	p.awaitLock(t, "ann:second@", "200 blue")
	p.awaitLock(t, "ann:first@", "401")
}

func (p poolSite) invalidPolicy(t *testing.T) {
	p.apply(t, lockFormat, "externalAuth: {protocol: HTTP, backendRef: {name: absent, port: 80}}")
	p.awaitLockReason(t, "web Invalid")
	p.awaitLock(t, "ann:second@", "500")
	must(t, p.outside.Expect(p.url("/green"), "200 green"))
	await(t, func() error {
		events := p.get(t, "events --field-selector=involvedObject.kind=EdgePolicy,type=Warning", "{.items[*].message}")
		if !strings.Contains(events, "Service default/absent does not exist") {
			return fmt.Errorf("the policy's Events say only %q", events)
		}
		return nil
	})
}

// keptPolicy follows an uninstall, which must not unlock the routes of the next install.
func (s *site) keptPolicy(t *testing.T) {
	if kept := s.get(t, "edgepolicies", "{.items[*].metadata.name}"); kept != "lock" {
		t.Errorf("the EdgePolicies left are %q, want lock", kept)
	}
}
