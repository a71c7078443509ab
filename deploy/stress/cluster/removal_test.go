//go:build e2e

package cluster

import (
	"fmt"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

// nodeRemoved takes a node out of the DaemonSet, and puts it back.
func (in *installation) nodeRemoved(t *testing.T) {
	stays, leaves := in.Nodes[0], in.Nodes[1]
	admin, url := in.adminOf(t, in.awaitPodOn(t, leaves))
	var deregistered time.Duration
	result := in.underLoad(t, func() {
		readers, finishLagging := startLateReaders(t, in.through[leaves]), in.lagBehind(t, leaves)
		began := time.Now()
		in.kubectl(t, "label", "node", leaves.Name, gatewayLabel+"-")
		await(t, func() error { return admin.Expect(url+"/readyz", "503") })
		unready := time.Now()
		await(t, func() error { return in.balancer.expectPassing(stays) })
		deregistered = since(began)
		finishLagging()
		time.Sleep(time.Until(unready.Add(deregistrationDelay() + lateBy())))
		readers.finish(t)
		in.awaitNoPodOn(t, leaves)
		in.kubectl(t, "label", "node", leaves.Name, gatewayLabel+"=here")
		in.awaitBPF(t, in.awaitPodOn(t, leaves))
	})
	rig.Report(t, "%v out-of-the-balancer=%v", result, deregistered)
}

// lagBehind plays a slower load balancer, which sends to the node for most of the delay.
func (in *installation) lagBehind(t *testing.T, node *cluster.Host) (finish func()) {
	run := start(t, load.Flow{Protocol: load.HTTP1, Address: ":8080", Host: webHost, Dial: in.through[node], Clients: 5, Rounds: 1, Timeout: 20 * time.Second})
	stopped := make(chan struct{})
	time.AfterFunc(deregistrationDelay()-1500*time.Millisecond, func() {
		run.Stop()
		close(stopped)
	})
	return func() {
		<-stopped
		if err := run.Stop().Check(in.ledger(t)); err != nil {
			t.Errorf("from a slow load balancer: %v", err)
		}
	}
}

func (s *site) awaitNoPodOn(t *testing.T, node *cluster.Host) {
	t.Helper()
	await(t, func() error {
		if pods := s.podsOn(t, node); len(pods) > 0 {
			return fmt.Errorf("%s still has %s", node, pods[0].Name)
		}
		return nil
	})
}
