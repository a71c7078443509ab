//go:build e2e

package conformance

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
)

var (
	useKubeconfig = flag.Bool("use-kubeconfig", false, "test the Sluice that is installed on the cluster in KUBECONFIG")
	clusterDir    = flag.String("cluster", "", "use the test cluster that is running in this directory")
)

// The two halves of cluster.RoutedPool.
var (
	pool       = netip.MustParsePrefix("10.201.0.0/25")
	staticPool = netip.MustParsePrefix("10.201.0.128/25")
)

// TestMain prepares a test cluster and runs this program again on its client,
// where KUBECONFIG is that cluster's.
func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	switch {
	case *useKubeconfig && *clusterDir != "":
		err = errors.New("choose one cluster: a test cluster's directory, or KUBECONFIG")
	case *useKubeconfig:
		os.Exit(m.Run())
	case *clusterDir != "":
		err = onRunningCluster(context.Background())
	default:
		err = onNewCluster(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func onNewCluster(ctx context.Context) error {
	c, err := cluster.Start(ctx, filepath.Join(os.TempDir(), fmt.Sprint("sluice-conformance-", os.Getpid())))
	if err != nil {
		return err
	}
	return errors.Join(installAndRun(ctx, c), c.Down())
}

// onRunningCluster first removes what the last run left to be looked at.
func onRunningCluster(ctx context.Context) error {
	c, err := cluster.Open(*clusterDir)
	if err != nil {
		return err
	}
	if _, err := c.Kubectl(ctx, "delete", "namespaces", "--selector=gateway-conformance", "--timeout=5m"); err != nil {
		return err
	}
	return installAndRun(ctx, c)
}

func installAndRun(ctx context.Context, c *cluster.Cluster) error {
	err := installSluice(ctx, c)
	if err == nil {
		err = runSuite(ctx, c)
	}
	if err != nil {
		return fmt.Errorf("%s%w", install.Describe(ctx, c), err)
	}
	return nil
}

func installSluice(ctx context.Context, c *cluster.Cluster) error {
	if err := install.CRDs(ctx, c, install.Experimental); err != nil {
		return err
	}
	sluice, err := install.Load(ctx, c)
	if err != nil {
		return err
	}
	return sluice.Install(ctx, "addresses.mode=Pool",
		install.Prefixes("addresses.pool", pool), install.Prefixes("addresses.staticPool", staticPool))
}

func runSuite(ctx context.Context, c *cluster.Cluster) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := []string{self,
		"-version=" + version(ctx),
		"-usable-address=" + staticPool.Addr().Next().String(),
		"-unusable-address=" + cluster.Unrouted.Addr().Next().String(),
		"-cleanup-base-resources=false",
	}
	command = append(append(command, os.Args[1:]...), "-cluster=", "-use-kubeconfig")
	cmd := c.Client.Command(ctx, command...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the suite failed: %w", err)
	}
	return nil
}

// version names the checkout's commit, and is empty outside git.
func version(ctx context.Context) string {
	commit, err := cluster.Output(exec.CommandContext(ctx, "git", "describe", "--tags", "--always", "--dirty"))
	if err != nil {
		return ""
	}
	return commit
}
