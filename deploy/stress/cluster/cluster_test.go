//go:build e2e

package cluster

import (
	"context"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
	"sluice.dev/sluice/deploy/stress/rig"
)

// A site is the cluster that all scenarios share, with the backend's Deployment.
type site struct {
	*cluster.Cluster
	api       client.WithWatch
	sluice    *install.Sluice
	authority *rig.Authority
	folder    string // the backend's program and journal
	version   int    // of Sluice's pods
}

// A scenario leaves the installation as it found it, so that any can run alone.
type scenario struct {
	name  string
	run   func(*installation, *testing.T)
	short bool // part of the short form
}

// TestCluster has Pool mode last, as the chart cannot upgrade from it. The API server's faults
// end a mode, since Kubernetes' own daemons can take a minute to recover from them.
func TestCluster(t *testing.T) {
	s := newSite(t)
	s.inMode(t, "Service", s.serviceMode, []scenario{
		{"LateCRD", (*installation).lateCRD, true},
		{"Upgrades", (*installation).upgrades, true},
		{"NodeRemoved", (*installation).nodeRemoved, true},
		{"UpgradeWithoutController", (*installation).upgradeWithoutController, false},
		{"BadVersion", (*installation).badVersion, false},
		{"NodeKilled", (*installation).nodeKilled, false},
		{"BackendRolls", (*installation).backendRolls, false},
		{"LeaderKilled", (*installation).leaderKilled, false},
		{"APIServerRestarts", (*installation).apiServerRestarts, false},
	})
	s.inMode(t, "Node", s.nodeMode, []scenario{
		{"Upgrade", (*installation).oneUpgrade, false},
	})
	s.inMode(t, "Pool", s.poolMode, []scenario{
		{"Upgrades", (*installation).upgrades, true},
		{"BadVersion", (*installation).badVersion, true},
		{"NodeKilled", (*installation).nodeKilled, true},
		{"BackendRolls", (*installation).backendRolls, true},
		{"LeaderKilled", (*installation).leaderKilled, false},
		{"APIServerRestarts", (*installation).apiServerRestarts, false},
		{"WatchesExpire", (*installation).watchesExpire, true},
	})
}

// inMode goes no further after a failure, which leaves the cluster in no known state.
func (s *site) inMode(t *testing.T, mode string, installIn func(*testing.T) *installation, scenarios []scenario) {
	var chosen []scenario
	for _, scenario := range scenarios {
		if scenario.short || !testing.Short() {
			chosen = append(chosen, scenario)
		}
	}
	if len(chosen) > 0 && !t.Run(mode, func(t *testing.T) {
		defer s.describeFailure(t)
		in := installIn(t)
		for _, scenario := range chosen {
			if !t.Run(scenario.name, func(t *testing.T) { scenario.run(in, t) }) {
				t.FailNow()
			}
		}
	}) {
		t.FailNow()
	}
}

func (s *site) describeFailure(t *testing.T) {
	if t.Failed() {
		t.Log(install.Describe(context.Background(), s.Cluster))
	}
}

func newSite(t *testing.T) *site {
	s := &site{authority: rig.NewAuthority(t), folder: t.TempDir()}
	var err error
	s.Cluster, err = cluster.Start(t.Context(), filepath.Join(t.TempDir(), "cluster"))
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, s.Down()) })
	rig.Must(t, install.CRDs(t.Context(), s.Cluster, install.Standard, // TLSRoute comes late
		"gatewayclasses", "gateways", "referencegrants", "httproutes", "grpcroutes", "tcproutes", "udproutes"))
	s.kubectl(t, "label", "nodes", "--all", gatewayLabel+"=here")
	s.connect(t)
	s.startBackend(t)
	s.sluice, err = install.Load(t.Context(), s.Cluster)
	rig.Must(t, err)
	s.apply(t, s.authority.Secret("first"))
	s.awaitBackend(t)
	return s
}

func (s *site) startBackend(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", "build", "-o", s.folder, "../backend/stress-backend")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := cluster.Output(build)
	rig.Must(t, err)
	s.apply(t, manifest(t, "backend.yaml", "FOLDER", s.folder))
}

func (s *site) awaitBackend(t *testing.T) {
	t.Helper()
	s.kubectl(t, "rollout", "status", "deployment/web", "--timeout="+cluster.Patience.String())
}

// applySite makes the Gateway and its routes.
func (s *site) applySite(t *testing.T, addresses ...netip.Addr) {
	var entries []string
	for _, address := range addresses {
		entries = append(entries, "{value: "+address.String()+"}")
	}
	_, routes, _ := strings.Cut(rig.SiteManifests, "---")
	s.apply(t, manifest(t, "gateway.yaml", "ADDRESSES", strings.Join(entries, ", "))+"---"+routes+"---\n"+route("small", "small"))
}

func manifest(t *testing.T, file, placeholder, value string) string {
	text, err := os.ReadFile(filepath.Join("testdata", file))
	rig.Must(t, err)
	return strings.Replace(string(text), placeholder, value, 1)
}
