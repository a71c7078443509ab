//go:build e2e

package cluster

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/deploy/e2e/traffic"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

// changingRoute is the load's main route, with another filter, weights and second rule for each number.
const changingRoute = `apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: stress}]
  hostnames: [web.stress.test]
  rules:
    - filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Edit, value: "%[1]d"}]}}]
      backendRefs: [{name: web, port: 80, weight: %[2]d}, {name: web, port: 80, weight: 1}]
    - matches: [{path: {value: /edit-%[1]d}}]
      backendRefs: [{name: missing, port: 80}]
`

func (in *installation) backendRolls(t *testing.T) {
	rolls, edits := rig.Scale(1, 5), 0
	pods := in.backendPods(t)
	result := in.underLoad(t, func() {
		for range rolls {
			old := in.backendPods(t)
			in.kubectl(t, "rollout", "restart", "deployment/web")
			await(t, func() error { // ten times a second
				edits++
				in.apply(t, fmt.Sprintf(changingRoute, edits, edits%3))
				if left := in.backendPods(t).Intersection(old); len(left) > 0 {
					return fmt.Errorf("old pods are left: %v", sets.List(left))
				}
				return nil
			})
			in.awaitBackend(t)
			pods = pods.Union(in.backendPods(t))
		}
		time.Sleep(time.Second) // for the last pods to get requests
	})
	for _, pod := range sets.List(pods) {
		if len(result.Where(func(o load.Outcome) bool { return o.Backend == pod })) == 0 {
			t.Errorf("%s answered no request", pod)
		}
	}
	in.awaitEdit(t, edits)
	rig.Report(t, "%v rolls=%d pods=%d route-edits=%d", result, rolls, len(pods), edits)
}

// awaitEdit goes by the rule with no valid backend, which only that edit has at its path.
func (in *installation) awaitEdit(t *testing.T, edit int) {
	for _, node := range in.Nodes {
		await(t, func() error {
			return traffic.NewClient(in.through[node]).Expect(fmt.Sprintf("http://%s:8080/edit-%d", webHost, edit), "500")
		})
	}
}

func (s *site) backendPods(t *testing.T) sets.Set[string] {
	t.Helper()
	var list corev1.PodList
	rig.Must(t, s.api.List(t.Context(), &list, client.MatchingLabels{"app": "web"}))
	names := sets.New[string]()
	for _, pod := range list.Items {
		names.Insert(pod.Name)
	}
	return names
}
