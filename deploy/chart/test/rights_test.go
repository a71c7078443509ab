//go:build e2e

package test

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
)

func verbs(rules []rbacv1.PolicyRule, resource string) (allowed []string) {
	for _, rule := range rules {
		if slices.Contains(rule.Resources, resource) {
			allowed = append(allowed, rule.Verbs...)
		}
	}
	return allowed
}

func TestNodeOnlyReadsOutsideItsNamespaceAndNeverSecrets(t *testing.T) {
	eachMode(t, func(t *testing.T, _ string, r release) {
		rules := get[rbacv1.ClusterRole](t, r, "sluice-node").Rules
		equal(t, "verbs on Secrets", verbs(rules, "secrets"), nil)
		for _, rule := range rules {
			for _, verb := range rule.Verbs {
				equal(t, verb+" only reads", slices.Contains([]string{"get", "list", "watch"}, verb), true)
			}
		}
		equal(t, "verbs on its own Secrets", verbs(get[rbacv1.Role](t, r, "sluice-node").Rules, "secrets"), []string{"list", "watch"})
	})
}

func TestNoRightIsGivenForAnUnusedWayOfWriting(t *testing.T) {
	eachMode(t, func(t *testing.T, _ string, r release) {
		for _, name := range []string{"sluice-controller", "sluice-cleanup"} {
			for _, rule := range slices.Concat(get[rbacv1.ClusterRole](t, r, name).Rules, get[rbacv1.Role](t, r, name).Rules) {
				if slices.Contains(rule.Verbs, "update") {
					equal(t, name+" updates", slices.Concat(rule.Resources, rule.ResourceNames), []string{"leases", "sluice-controller"})
				}
			}
		}
	})
}

func TestRightsFollowTheMode(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string, r release) {
		equal(t, "node has Leases", verbs(get[rbacv1.Role](t, r, "sluice-node").Rules, "leases") != nil, mode == "Pool")
		equal(t, "controller sees all pods", verbs(get[rbacv1.ClusterRole](t, r, "sluice-controller").Rules, "pods") != nil, mode == "Node")
	})
}

func TestEachComponentHasItsOwnAccountAndNoWildcard(t *testing.T) {
	eachMode(t, func(t *testing.T, _ string, r release) {
		for component, pod := range r.pods(t) {
			name := "sluice-" + component
			account := []rbacv1.Subject{{Kind: "ServiceAccount", Name: name, Namespace: namespace}}
			wide, local := get[rbacv1.ClusterRoleBinding](t, r, name), get[rbacv1.RoleBinding](t, r, name)
			equal(t, "account", pod.Spec.ServiceAccountName, name)
			equal(t, "subjects", [][]rbacv1.Subject{wide.Subjects, local.Subjects}, [][]rbacv1.Subject{account, account})
			equal(t, "roles", []string{wide.RoleRef.Name, local.RoleRef.Name, local.RoleRef.Kind}, []string{name, name, "Role"})
			equal(t, name+" has a wildcard", strings.Contains(string(r["Role/"+name])+string(r["ClusterRole/"+name]), "*"), false)
		}
	})
}

func TestCleanupRightsExistOnlyWhileItRuns(t *testing.T) {
	for key, document := range render(t, "") {
		annotations := metadata(t, document).Annotations
		cleanup := strings.HasSuffix(key, "/sluice-cleanup")
		equal(t, key+" is a pre-delete hook", annotations["helm.sh/hook"] == "pre-delete", cleanup)
		if cleanup && key != "Job/sluice-cleanup" {
			equal(t, key+" weight", annotations["helm.sh/hook-weight"], "-1")
			equal(t, key+" deletion", annotations["helm.sh/hook-delete-policy"], "before-hook-creation,hook-succeeded,hook-failed")
		}
	}
}
