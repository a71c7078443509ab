//go:build e2e

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/deploy/e2e/traffic"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
	"sluice.dev/sluice/deploy/stress/wire"
)

const webHost = "web.stress.test"

// streamRounds makes a stream last a second. One that outlasts the drain timeout would be cut.
const streamRounds = 20

// mix leaves the addresses to the dialer.
func (s *site) mix(by dialer) []load.Flow {
	// The mix's large responses take their rules off the fast path, so small ones have a route of their own.
	small := load.Flow{Name: "small", Protocol: load.HTTP1, Address: ":8080", Host: "small.stress.test", Dial: by, Clients: 2, Rounds: 3, Bodiless: true, MaxBody: 16 << 10}
	return append(load.Target{
		HTTP: ":8080", HTTPS: ":8443", TCP: ":8090", TLS: s.authority.Client(), Dial: by,
		Host: webHost, H2CHost: "h2c.stress.test", GRPCHost: "grpc.stress.test",
	}.Mix(streamRounds), small)
}

// start begins a load that ends with the test at the latest, and lets it connect.
func start(t *testing.T, flows ...load.Flow) *load.Run {
	t.Helper()
	run := load.Start(1, flows...)
	t.Cleanup(func() { run.Stop() })
	awaitRequests(t, run, 100)
	return run
}

// awaitRequests lets a load go on for so many more outcomes.
func awaitRequests(t *testing.T, run *load.Run, count int) {
	t.Helper()
	goal := len(run.SoFar().Outcomes) + count
	await(t, func() error {
		if ended := len(run.SoFar().Outcomes); ended < goal {
			return fmt.Errorf("%d requests have ended, want %d", ended, goal)
		}
		return nil
	})
}

// underLoad runs body under the whole mix, of which nothing may fail. No address,
// port or Service may change either.
func (in *installation) underLoad(t *testing.T, body func()) load.Result {
	t.Helper()
	before, run := in.assignments(t), start(t, in.mix(in.world)...)
	body()
	result := in.finish(t, run)
	in.requireAssignments(t, before)
	return result
}

func (s *site) finish(t *testing.T, run *load.Run) load.Result {
	t.Helper()
	awaitRequests(t, run, 100)
	result := run.Stop()
	rig.Must(t, result.Check(s.ledger(t)))
	return result
}

// ledger reads what every backend pod there has been has received.
func (s *site) ledger(t *testing.T) *wire.Ledger {
	t.Helper()
	journal, err := os.Open(filepath.Join(s.folder, "journal"))
	rig.Must(t, err)
	defer journal.Close()
	ledger := new(wire.Ledger)
	rig.Must(t, ledger.Import(journal))
	return ledger
}

// tryFlows passes if each flow is answered at once.
func tryFlows(flows ...load.Flow) error {
	for i := range flows {
		flows[i].Timeout = 3 * time.Second
	}
	run := load.Start(1, flows...)
	time.Sleep(300 * time.Millisecond)
	result := run.Stop()
	if failures := result.Failures(); len(failures) > 0 {
		return fmt.Errorf("%v", failures[0])
	}
	for _, flow := range flows {
		if !slices.ContainsFunc(result.Outcomes, func(o load.Outcome) bool { return o.Flow == flow.Name }) {
			return fmt.Errorf("%s sent nothing", flow.Name)
		}
	}
	return nil
}

func expectStatus(by dialer, host, status string) error {
	return traffic.NewClient(by).Expect("http://"+host+":8080/", status)
}

// adminOf gives a pod's admin server. On the host network, it must be its node's only pod.
func (s *site) adminOf(t *testing.T, pod corev1.Pod) (*traffic.Client, string) {
	host := pod.Status.PodIP
	if pod.Spec.HostNetwork {
		host = "127.0.0.1"
	}
	return traffic.NewClient(s.hostOf(t, pod)), "http://" + host + ":9901"
}

// awaitBPF waits until a pod has steered connections, and used the fast path both ways.
func (s *site) awaitBPF(t *testing.T, pod corev1.Pod) {
	t.Helper()
	admin, url := s.adminOf(t, pod)
	for series, least := range map[string]float64{
		"sluice_steered_connections_total":                       10,
		`sluice_fast_path_bytes_total{direction="to_backend"}`:   3 << 10, // more than probes
		`sluice_fast_path_bytes_total{direction="from_backend"}`: 8 << 10,
	} {
		await(t, func() error {
			value, err := admin.Metric(url, series)
			if err == nil && value < least {
				return fmt.Errorf("%s of %s is %v, want at least %v", series, pod.Name, value, least)
			}
			return err
		})
	}
}
