package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/prometheus/procfs"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
)

// inSandbox starts a cluster, and this program again on its control-plane host. There,
// Sluice's processes are its children, and nothing leads to the machine's network.
func inSandbox(ctx context.Context, sluice string) (err error) {
	if _, err := exec.LookPath(sluice); err != nil {
		return fmt.Errorf("run make build: %w", err)
	}
	dir, err := os.MkdirTemp("", "sluice-scale-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	log.Print("starting the cluster")
	c, err := cluster.Start(ctx, filepath.Join(dir, "cluster"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Down()) }()
	if err := prepare(ctx, c); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := c.ControlPlane.Command(ctx, slices.Concat([]string{self, "-inside", dir}, os.Args[1:])...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func prepare(ctx context.Context, c *cluster.Cluster) error {
	checkout, err := cluster.Checkout(ctx)
	if err != nil {
		return err
	}
	if _, err := c.Kubectl(ctx, "create", "--filename", filepath.Join(checkout, "deploy/chart/generated")); err != nil {
		return err
	}
	if _, err := c.ControlPlane.Run(ctx, "ip", "route", "add", "local", backendRange.String(), "dev", "lo"); err != nil {
		return err
	}
	return install.CRDs(ctx, c, install.Standard)
}

// stopControllerManager ends the cluster's own, whose work is done once the stand-in pod runs.
// With 50,000 Services in one namespace it keeps a core busy for minutes.
func stopControllerManager(context.Context) error {
	processes, err := procfs.AllProcs() // of this host alone
	for _, p := range processes {
		groups, _ := p.Cgroups() // it may have ended
		if slices.ContainsFunc(groups, func(g procfs.Cgroup) bool { return g.Path == "/kube-controller-manager" }) {
			return syscall.Kill(p.PID, syscall.SIGKILL)
		}
	}
	return errors.Join(err, errors.New("kube-controller-manager is not running"))
}

// checkSandbox refuses to go on anywhere else, as a node attaches eBPF programs to its
// host and the seeding writes to whatever etcd is there.
func checkSandbox(dir string) error {
	c, err := cluster.Open(filepath.Join(dir, "cluster"))
	if err != nil {
		return err
	}
	if name, _ := os.Hostname(); name != c.ControlPlane.Name || os.Getenv("KUBECONFIG") != c.Kubeconfig() {
		return errors.New("-inside is only for the test cluster's control-plane host")
	}
	return nil
}
