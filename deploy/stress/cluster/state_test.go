//go:build e2e

package cluster

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/deploy/stress/rig"
)

// assignments describes what clients rely on: the addresses, target ports and Services, and
// since when each on-link address has had its holder.
func (s *site) assignments(t *testing.T) string {
	t.Helper()
	var (
		placements api.PlacementList
		services   corev1.ServiceList
		leases     coordinationv1.LeaseList
		text       strings.Builder
	)
	for _, list := range []client.ObjectList{&placements, &services, &leases} {
		rig.Must(t, s.api.List(t.Context(), list, client.MatchingLabels{api.ManagedByLabel: api.Manager}))
	}
	note := func(facts ...any) { rig.Must(t, json.NewEncoder(&text).Encode(facts)) }
	for _, placement := range placements.Items {
		note("Placement", placement.Name, placement.UID, placement.Generation, placement.Spec)
	}
	for _, service := range services.Items {
		note("Service", service.Name, service.UID, service.ResourceVersion, service.Spec)
	}
	for _, lease := range leases.Items {
		if lease.Name != leaderLease {
			note("Lease", lease.Name, lease.Spec.HolderIdentity, lease.Spec.AcquireTime)
		}
	}
	if len(placements.Items) == 0 || len(services.Items) == 0 {
		t.Fatalf("found no Placement or no Service:\n%s", &text)
	}
	return text.String()
}

func (s *site) requireAssignments(t *testing.T, before string) {
	t.Helper()
	if now := s.assignments(t); now != before {
		t.Fatalf("assignments went from\n%sto\n%s", before, now)
	}
}

// route gives the manifest of a route from HOST.stress.test to the backend.
func route(name, host string) string {
	return fmt.Sprintf(`apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %s}
spec:
  parentRefs: [{name: stress, sectionName: http}]
  hostnames: [%s.stress.test]
  rules: [{backendRefs: [{name: web, port: 80}]}]
`, name, host)
}

// awaitHost waits until every node answers HOST.stress.test with a status.
func (in *installation) awaitHost(t *testing.T, host, status string) {
	t.Helper()
	for _, node := range in.Nodes {
		await(t, func() error { return expectStatus(in.through[node], host+".stress.test", status) })
	}
}

// awaitAccepted takes a route and a pointer to its status.
func (s *site) awaitAccepted(t *testing.T, name string, route client.Object, status *gatewayv1.RouteStatus) {
	t.Helper()
	await(t, func() error {
		if err := s.api.Get(t.Context(), named(name), route); err != nil {
			return err
		}
		for _, parent := range status.Parents {
			if c := meta.FindStatusCondition(parent.Conditions, "Accepted"); c != nil && c.Status == "True" && c.ObservedGeneration == route.GetGeneration() {
				return nil
			}
		}
		return fmt.Errorf("generation %d of the route %s is not accepted: %v", route.GetGeneration(), name, status)
	})
}

// timeRoute gives how long from a moment the route HOST takes to be served, and then to have its status.
func (in *installation) timeRoute(t *testing.T, from time.Time, host string) string {
	t.Helper()
	in.awaitHost(t, host, "200")
	served := since(from)
	var stored gatewayv1.HTTPRoute
	in.awaitAccepted(t, host, &stored, &stored.Status.RouteStatus)
	return fmt.Sprintf("route-served=%v route-status=%v", served, since(from))
}

// timeNewRoute shows that changes still take effect.
func (in *installation) timeNewRoute(t *testing.T) string {
	t.Helper()
	began := time.Now()
	in.apply(t, route("afterwards", "afterwards"))
	figures := in.timeRoute(t, began, "afterwards")
	in.remove(t, route("afterwards", "afterwards"))
	in.awaitHost(t, "afterwards", "404")
	return figures
}

func since(moment time.Time) time.Duration { return time.Since(moment).Round(10 * time.Millisecond) }

// missedChanges sets up what a process will have to notice by listing. change adds, edits and
// deletes a route, and check waits until every node has followed and gives timeRoute's figures.
func (in *installation) missedChanges(t *testing.T) (change func(), check func(from time.Time) string) {
	in.apply(t, route("edited", "old")+"---\n"+route("deleted", "deleted"))
	in.awaitHost(t, "old", "200")
	in.awaitHost(t, "deleted", "200")
	changed := route("added", "added") + "---\n" + route("edited", "edited")
	change = func() {
		in.remove(t, route("deleted", "deleted"))
		in.apply(t, changed)
	}
	return change, func(from time.Time) string {
		figures := in.timeRoute(t, from, "edited")
		for host, status := range map[string]string{"added": "200", "old": "404", "deleted": "404"} {
			in.awaitHost(t, host, status)
		}
		in.remove(t, changed)
		return figures
	}
}
