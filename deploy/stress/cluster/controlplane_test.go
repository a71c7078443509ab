//go:build e2e

package cluster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

const leaderLease = "sluice-controller"

// longOutage outlasts the Leases of the leader and of on-link addresses.
const longOutage = 20 * time.Second

func (in *installation) apiServerRestarts(t *testing.T) {
	var figures string
	result := in.underLoad(t, func() {
		in.restartAPIServer(t, longOutage)
		figures = in.timeNewRoute(t)
	})
	rig.Report(t, "%v away=%v %s", result, longOutage, figures)
}

func (s *site) restartAPIServer(t *testing.T, away time.Duration) {
	rig.Must(t, s.KillAPIServer())
	time.Sleep(away)
	rig.Must(t, s.StartAPIServer(t.Context()))
}

// leaderKilled does so twice. A process that is restarted in its pod carries on with the Lease.
// One whose pod goes too leaves a standby to wait for the Lease to expire.
func (in *installation) leaderKilled(t *testing.T) {
	var restarted, replaced string
	result := in.underLoad(t, func() {
		in.signal(t, in.leader(t), "SIGKILL")
		restarted = in.timeNewRoute(t)

		pod := in.leader(t)
		in.signal(t, pod, "SIGSTOP") // lest it answer the deletion by releasing the Lease
		rig.Must(t, in.api.Delete(t.Context(), &pod))
		in.signal(t, pod, "SIGKILL")
		replaced = in.timeNewRoute(t)
		if in.leader(t).UID == pod.UID {
			t.Fatalf("%s still leads", pod.Name)
		}
	})
	rig.Report(t, "%v restarted: %s replaced: %s", result, restarted, replaced)
}

func (s *site) leader(t *testing.T) (pod corev1.Pod) {
	t.Helper()
	await(t, func() error {
		var lease coordinationv1.Lease
		rig.Must(t, s.api.Get(t.Context(), client.ObjectKey{Namespace: install.Namespace, Name: leaderLease}, &lease))
		holder, pods := *lease.Spec.HolderIdentity, s.pods(t, "controller")
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == holder && isReady(pod) })
		if i < 0 {
			return fmt.Errorf("the leader %q is no ready pod", holder)
		}
		pod = pods[i]
		return nil
	})
	return pod
}

// watchesExpire changes routes while the nodes cannot reach the API server, and then restarts
// that. It remembers nothing from before its start, so it answers their watches with 410 Gone.
func (in *installation) watchesExpire(t *testing.T) {
	change, check := in.missedChanges(t)
	var figures string
	result := in.underLoad(t, func() {
		in.firewall(t, "--insert")
		in.breakWatches(t)
		var routes gatewayv1.HTTPRouteList
		rig.Must(t, in.api.List(t.Context(), &routes))
		change()
		in.restartAPIServer(t, 0)
		in.requireExpired(t, routes.ResourceVersion)
		for _, node := range in.Nodes {
			rig.Must(t, expectStatus(in.through[node], "deleted.stress.test", "200")) // or else it was told
		}
		in.firewall(t, "--delete")
		figures = check(time.Now())
	})
	rig.Report(t, "%v %s", result, figures)
}

// firewall has the control plane reset every connection to the API server but its own.
func (s *site) firewall(t *testing.T, action string) {
	t.Helper()
	_, err := s.ControlPlane.Run(t.Context(), "iptables", action, "INPUT", "!", "--in-interface", "lo",
		"--protocol", "tcp", "--dport", "6443", "--jump", "REJECT", "--reject-with", "tcp-reset")
	rig.Must(t, err)
}

// breakWatches sends an event on every watch of routes. Its acknowledgement meets the firewall.
func (s *site) breakWatches(t *testing.T) {
	s.kubectl(t, "annotate", "httproutes", "--all", "--overwrite", "touched="+time.Now().String())
}

func (s *site) requireExpired(t *testing.T, resourceVersion string) {
	t.Helper()
	await(t, func() error {
		watch, err := s.api.Watch(t.Context(), &gatewayv1.HTTPRouteList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: resourceVersion}})
		if err == nil {
			defer watch.Stop()
			err = apierrors.FromObject((<-watch.ResultChan()).Object)
		}
		if apierrors.IsResourceExpired(err) {
			return nil
		}
		return fmt.Errorf("a watch from version %s has not expired: %w", resourceVersion, err)
	})
}

const tlsRoute = `apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: late}
spec:
  parentRefs: [{name: stress, sectionName: tls}]
  hostnames: [late.stress.test]
  rules: [{backendRefs: [{name: web, port: 82}]}]
`

func (in *installation) lateCRD(t *testing.T) {
	var served, accepted time.Duration
	result := in.underLoad(t, func() {
		rig.Must(t, install.CRDs(t.Context(), in.Cluster, install.Standard, "tlsroutes"))
		began := time.Now()
		in.apply(t, tlsRoute)
		for _, node := range in.Nodes {
			await(t, func() error { return tryFlows(in.lateFlow(node)) })
		}
		served = since(began)
		var stored gatewayv1.TLSRoute
		in.awaitAccepted(t, "late", &stored, &stored.Status.RouteStatus)
		accepted = since(began)
	})
	rig.Report(t, "%v route-served=%v route-status=%v", result, served, accepted)
}

func (in *installation) lateFlow(node *cluster.Host) load.Flow {
	return load.Flow{Name: "tls", Protocol: load.TCP, Address: ":8453", Host: "late.stress.test", TLS: in.authority.Client(), Dial: in.through[node]}
}
