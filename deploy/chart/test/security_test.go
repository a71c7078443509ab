//go:build e2e

package test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// checkRestricted runs the API server's own Pod Security checks.
func checkRestricted(t *testing.T, pod corev1.PodTemplateSpec) {
	t.Helper()
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	must(t, err)
	level := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
	if result := policy.AggregateCheckResults(evaluator.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
		t.Errorf("%s is not restricted: %s", pod.Spec.Containers[0].Name, result.ForbiddenDetail())
	}
}

func TestOnlyEBPFAndTheHostNetworkNeedMoreThanRestricted(t *testing.T) {
	eachMode(t, func(t *testing.T, _ string, r release) {
		checkRestricted(t, r.pods(t)["controller"])
		checkRestricted(t, r.pods(t)["cleanup"])
	})
	checkRestricted(t, render(t, "node: {ebpf: false}").pods(t)["node"])
}

func TestEveryContainerIsConfined(t *testing.T) {
	eachMode(t, func(t *testing.T, _ string, r release) {
		for component, pod := range r.pods(t) {
			equal(t, component+" containers", len(pod.Spec.Containers)+len(pod.Spec.InitContainers), 1)
			equal(t, component+" shares processes or IPC", pod.Spec.HostPID || pod.Spec.HostIPC, false)
			security := pod.Spec.Containers[0].SecurityContext
			equal(t, component+" privileged", security.Privileged, nil)
			equal(t, component+" escalation", security.AllowPrivilegeEscalation, new(false))
			equal(t, component+" read-only root", security.ReadOnlyRootFilesystem, new(true))
			equal(t, component+" seccomp", security.SeccompProfile.Type, corev1.SeccompProfileTypeRuntimeDefault)
			equal(t, component+" dropped", security.Capabilities.Drop, []corev1.Capability{"ALL"})
		}
	})
}

func TestNodeGetsOnlyWhatItsModeNeeds(t *testing.T) {
	const cgroup, pins = "/sys/fs/cgroup:ro", "/sys/fs/bpf/sluice:rw"
	for _, c := range []struct {
		values, capabilities string
		hostPaths            []string
		hostNetwork          bool
	}{
		{serviceMode, "[BPF NET_ADMIN]", []string{cgroup}, false},
		{serviceMode + "node: {fastPath: false}", "[BPF NET_ADMIN]", nil, false},
		{serviceMode + "node: {ebpf: false}", "[]", nil, false},
		{nodeMode, "[BPF NET_ADMIN NET_BIND_SERVICE]", []string{cgroup}, true},
		{nodeMode + "node: {ebpf: false}", "[NET_BIND_SERVICE]", nil, true},
		{poolMode, "[BPF NET_ADMIN NET_BIND_SERVICE NET_RAW]", []string{cgroup, pins}, true},
		{poolMode + "node: {fastPath: false}", "[BPF NET_ADMIN NET_BIND_SERVICE NET_RAW]", []string{pins}, true},
	} {
		pod := render(t, c.values).pods(t)["node"].Spec
		security := pod.Containers[0].SecurityContext
		equal(t, c.values+" capabilities", fmt.Sprint(security.Capabilities.Add), c.capabilities)
		equal(t, c.values+" root", *security.RunAsUser == 0, c.capabilities != "[]")
		equal(t, c.values+" host paths", hostPaths(pod), c.hostPaths)
		equal(t, c.values+" host network", pod.HostNetwork, c.hostNetwork)
	}
}

func hostPaths(pod corev1.PodSpec) (paths []string) {
	access := map[string]string{}
	for _, mount := range pod.Containers[0].VolumeMounts {
		access[mount.Name] = ":rw"
		if mount.ReadOnly && mount.RecursiveReadOnly != nil {
			access[mount.Name] = ":ro"
		}
	}
	for _, volume := range pod.Volumes {
		if volume.HostPath != nil {
			paths = append(paths, volume.HostPath.Path+access[volume.Name])
		}
	}
	return paths
}

func TestNothingIsMountedWhereAppArmorForbidsWriting(t *testing.T) {
	for _, mount := range render(t, poolMode).pods(t)["node"].Spec.Containers[0].VolumeMounts {
		equal(t, mount.MountPath+" is under /sys", strings.HasPrefix(mount.MountPath, "/sys/"), false)
	}
}
