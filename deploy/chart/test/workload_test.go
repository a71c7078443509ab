//go:build e2e

package test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

func checkArgs(t *testing.T, pod corev1.PodTemplateSpec, want ...string) {
	t.Helper()
	for _, arg := range want {
		if args := pod.Spec.Containers[0].Args; !slices.Contains(args, arg) {
			t.Errorf("%q is not among %q", arg, args)
		}
	}
}

func TestANewNodePodCanStartBesideTheOld(t *testing.T) {
	eachMode(t, func(t *testing.T, _ string, r release) {
		node := get[appsv1.DaemonSet](t, r, "sluice-node").Spec
		rollout, pod := node.UpdateStrategy.RollingUpdate, node.Template.Spec
		equal(t, "surge and unavailable", []int{rollout.MaxSurge.IntValue(), rollout.MaxUnavailable.IntValue()}, []int{1, 0})
		equal(t, "declares ports", pod.Containers[0].Ports != nil, !pod.HostNetwork)
		equal(t, "probes its own socket", pod.Containers[0].ReadinessProbe.Exec != nil, pod.HostNetwork)
		equal(t, "uses the host's DNS", pod.DNSPolicy == corev1.DNSDefault, pod.HostNetwork)
	})
}

func TestGracePeriodOutlastsDelayAndDrain(t *testing.T) {
	node := render(t, "node: {deregistrationDelaySeconds: 60, drainTimeoutSeconds: 3600}").pods(t)["node"]
	checkArgs(t, node, "--deregistration-delay=60s", "--drain-timeout=3600s")
	equal(t, "grace period", *node.Spec.TerminationGracePeriodSeconds, 3665)
}

func TestOnlyReadinessWaitsForTheAPIServer(t *testing.T) {
	eachMode(t, func(t *testing.T, _ string, r release) {
		for _, component := range []string{"node", "controller"} {
			c := r.pods(t)[component].Spec.Containers[0]
			paths := []string{probedPath(c.StartupProbe), probedPath(c.LivenessProbe), probedPath(c.ReadinessProbe)}
			equal(t, component, paths, []string{"/healthz", "/healthz", "/readyz"})
		}
	})
}

func probedPath(probe *corev1.Probe) string {
	if probe.Exec != nil {
		return probe.Exec.Command[len(probe.Exec.Command)-1]
	}
	return probe.HTTPGet.Path
}

func TestNodeAndControllerAgreeOnAddresses(t *testing.T) {
	for values, want := range map[string][]string{
		`addresses: {staticPool: [10.0.0.1/32]}`:                       {"--address-mode=service", "--static-pool=10.0.0.1/32"},
		`addresses: {mode: Node, nodePorts: [80, 8000-8999, "65535"]}`: {"--address-mode=node", "--node-ports=80,8000-8999,65535"},
		`addresses: {mode: Pool, pool: [192.0.2.0/28, "2001:db8::/120"], staticPool: [10.0.0.1/32]}`: {
			"--address-mode=pool", "--pool=192.0.2.0/28,2001:db8::/120", "--static-pool=10.0.0.1/32",
		},
	} {
		pods := render(t, values).pods(t)
		checkArgs(t, pods["node"], want...)
		checkArgs(t, pods["controller"], want...)
	}
}

func TestUsersValuesStayText(t *testing.T) {
	const text = `"a,b: \"c\" #d\n---\n{{ e }} $(POD_NAME) $$\n"`
	const plain, escaped = "a,b: \"c\" #d\n---\n{{ e }} $(POD_NAME) $$\n", "a,b: \"c\" #d\n---\n{{ e }} $$(POD_NAME) $$$$\n"
	pods := render(t, strings.ReplaceAll(`
service: {annotations: {example.com/note: TEXT}}
node: {extraArgs: [TEXT], podAnnotations: {note: TEXT}, priorityClassName: "123"}
`, "TEXT", text)).pods(t)
	checkArgs(t, pods["controller"], "--service-annotation=example.com/note="+escaped)
	checkArgs(t, pods["node"], escaped)
	equal(t, "annotation", pods["node"].Annotations["note"], plain)
	equal(t, "priority class", pods["node"].Spec.PriorityClassName, "123")
}

func TestPodSettingsReachEveryPod(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	pods := render(t, `
image: {repository: "registry.example:5000/sluice", tag: "1.10", digest: "`+digest+`", pullSecrets: [login]}
node: &pod
  resources: {limits: {memory: 1Gi}}
  nodeSelector: {edge: "true"}
  tolerations: [{operator: Exists}]
  affinity: {nodeAffinity: {}}
  priorityClassName: high
  podLabels: {team: web, app.kubernetes.io/component: other}
controller: *pod
`).pods(t)
	for component, pod := range pods {
		equal(t, "image", pod.Spec.Containers[0].Image, "registry.example:5000/sluice:1.10@"+digest)
		equal(t, "pull secrets", pod.Spec.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "login"}})
		equal(t, "memory", pod.Spec.Containers[0].Resources.Limits.Memory().String(), "1Gi")
		equal(t, "selector", pod.Spec.NodeSelector, map[string]string{"edge": "true", "kubernetes.io/os": "linux"})
		equal(t, "tolerations", pod.Spec.Tolerations, []corev1.Toleration{{Operator: "Exists"}})
		equal(t, "affinity", pod.Spec.Affinity, &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}})
		equal(t, "priority class", pod.Spec.PriorityClassName, "high")
		equal(t, "labels", pod.Labels, map[string]string{"team": "web", "app.kubernetes.io/name": "sluice", "app.kubernetes.io/component": component})
	}
}

func TestNoBudgetUnlessASecondNodeIsKnown(t *testing.T) {
	equal(t, "budget without a cluster", render(t, "")["PodDisruptionBudget/sluice-controller"], nil)
	budget := get[policyv1.PodDisruptionBudget](t, render(t, "controller: {podDisruptionBudget: true}"), "sluice-controller")
	equal(t, "pods that may go", budget.Spec.MaxUnavailable.IntValue(), 1)
}

func TestReleaseOwnsOnlyOurCRDs(t *testing.T) {
	var names []string
	for key := range render(t, "", "--include-crds") {
		if name, ok := strings.CutPrefix(key, "CustomResourceDefinition/"); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	equal(t, "CRDs", names, []string{"edgepolicies.sluice.dev", "nodereports.sluice.dev", "placements.sluice.dev"})
}
