package provision

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestATerminatingPodServesUntilItHasASuccessor(t *testing.T) {
	deleted, m := time.Unix(1000, 0), newMirror()
	terminating := func(name, ip string, unreadyAfter time.Duration) *corev1.Pod {
		pod := nodePod(name, "one", ip)
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(deleted.Add(45*time.Second))), new(int64(45))
		pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(deleted.Add(unreadyAfter))
		return pod
	}
	expectServing := func(want ...string) {
		t.Helper()
		m.settle()
		var serving []string
		for _, endpoint := range m.batches[0].endpoints {
			if *endpoint.Conditions.Serving {
				serving = append(serving, endpoint.TargetRef.Name)
			}
		}
		equal(t, "serving pods", serving, want)
	}
	m.see(terminating("retiring", "10.0.0.1", 5*time.Second), false)
	m.see(terminating("broken", "10.0.0.2", -time.Minute), false)
	m.see(nodePod("elsewhere", "two", "10.0.1.1"), false)
	expectServing("elsewhere", "retiring")

	successor := nodePod("successor", "one", "10.0.0.3")
	m.see(successor, false)
	expectServing("elsewhere", "successor")
	m.see(successor, true)
	expectServing("elsewhere", "retiring")
}
