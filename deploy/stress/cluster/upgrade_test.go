//go:build e2e

package cluster

import (
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/deploy/e2e/install"
	"sluice.dev/sluice/deploy/stress/rig"
)

const inSluice = "--namespace=" + install.Namespace

func (in *installation) upgrades(t *testing.T)   { in.upgradeUnderLoad(t, rig.Scale(1, 10)) }
func (in *installation) oneUpgrade(t *testing.T) { in.upgradeUnderLoad(t, 1) }

// upgradeUnderLoad replaces the controller's pods each time too, as a new image would.
func (in *installation) upgradeUnderLoad(t *testing.T, count int) {
	began, pings := time.Now(), in.startPings(t)
	result := in.underLoad(t, func() {
		for range count {
			old := in.awaitNodePods(t)
			in.rollOut(t)
			in.awaitSuccessors(t, old)
			pings.awaitEchoes(t)
		}
	})
	sent, lost := pings.stop()
	if lost > 0 && in.balancer == nil { // in Service mode kube-proxy forgets a flow that has replies on their way
		t.Errorf("%d of %d datagrams were lost", lost, sent)
	}
	rig.Report(t, "%v upgrades=%d each=%v datagrams=%d datagrams-lost=%d", result, count, since(began)/time.Duration(count), sent, lost)
}

// awaitSuccessors waits until the old pods are gone, and new ones carry the load.
func (in *installation) awaitSuccessors(t *testing.T, old []corev1.Pod) {
	t.Helper()
	for i, pod := range in.awaitNodePods(t) {
		if pod.UID == old[i].UID || restarts(pod) > 0 {
			t.Fatalf("%s was followed by %s, which has restarted %d times", old[i].Name, pod.Name, restarts(pod))
		}
		in.awaitBPF(t, pod)
	}
}

func (in *installation) badVersion(t *testing.T) {
	old := in.awaitNodePods(t)
	result := in.underLoad(t, func() {
		in.kubectl(t, "patch", "daemonset/sluice-node", inSluice, "--type=json",
			`--patch=[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--no-such-flag"}]`)
		await(t, func() error {
			if !slices.ContainsFunc(in.pods(t, "node"), func(pod corev1.Pod) bool { return restarts(pod) > 0 && !containsPod(old, pod) }) {
				return errors.New("no new pod has failed")
			}
			return nil
		})
		in.timeNewRoute(t)
		in.kubectl(t, "rollout", "undo", "daemonset/sluice-node", inSluice)
		for i, pod := range in.awaitNodePods(t) {
			if pod.UID != old[i].UID || restarts(pod) != restarts(old[i]) {
				t.Fatalf("%s did not last", old[i].Name)
			}
			in.awaitBPF(t, pod)
		}
	})
	rig.Report(t, "%v", result)
}

func containsPod(pods []corev1.Pod, pod corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(other corev1.Pod) bool { return other.UID == pod.UID })
}

// upgradeWithoutController is for Service mode, where only the controller can tell
// kube-proxy of a new pod.
func (in *installation) upgradeWithoutController(t *testing.T) {
	old := in.awaitNodePods(t)
	result := in.underLoad(t, func() {
		in.kubectl(t, "scale", "deployment/sluice-controller", inSluice, "--replicas=0")
		rig.Must(t, in.sluice.AwaitNoPods(t.Context(), "app.kubernetes.io/component=controller"))
		in.kubectl(t, "rollout", "restart", "daemonset/sluice-node", inSluice)
		await(t, func() error {
			if !slices.ContainsFunc(in.pods(t, "node"), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning && !containsPod(old, pod) }) {
				return errors.New("no new pod runs")
			}
			return nil
		})
		time.Sleep(2 * deregistrationDelay()) // enough for an old pod to go
		in.kubectl(t, "scale", "deployment/sluice-controller", inSluice, "--replicas=2")
		rig.Must(t, in.sluice.AwaitPods(t.Context()))
		in.awaitSuccessors(t, old)
	})
	rig.Report(t, "%v", result)
}
