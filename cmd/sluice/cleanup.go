package main

import (
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"sluice.dev/sluice/controller/cleanup"
	"sluice.dev/sluice/controller/hostnet"
	"sluice.dev/sluice/controller/source/cluster"
)

const defaultPinDir = "/sys/fs/bpf/sluice"

type cleanupFlags struct {
	clusterFlags
	timeout time.Duration
	host    bool
	pinDir  string
}

func cleanupCommand() *cobra.Command {
	var f cleanupFlags
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove what Sluice has made in a cluster, or on this host",
		Long: `Stop Sluice's controller, have the nodes give up their pool addresses, delete the
Gateways' Services and Secret copies, and mark the Gateways as not programmed.
All traffic through Sluice stops. "helm uninstall" runs this by itself.`,
		Example: `  # Before deleting the plain manifest's objects
  sluice cleanup

  # As root, on a node whose Sluice pod is not running
  sluice cleanup --host`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addTo(cmd)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 2*time.Minute, "go on without the pods that have not answered after this `DURATION`")
	cmd.Flags().BoolVar(&f.host, "host", false, "remove this host's pool addresses and pinned program, and leave the cluster alone")
	cmd.Flags().StringVar(&f.pinDir, "pin-dir", defaultPinDir, "the `DIR` where the program is pinned, with --host")
	for _, forCluster := range []string{"kubeconfig", "namespace", "timeout"} {
		cmd.MarkFlagsMutuallyExclusive("host", forCluster)
	}
	return cmd
}

func (f *cleanupFlags) run(cmd *cobra.Command) error {
	switch {
	case f.host:
		return cleanHost(cmd, f.pinDir)
	case cmd.Flags().Changed("pin-dir"):
		return fmt.Errorf("--pin-dir needs --host (see %s --help)", cmd.CommandPath())
	case f.namespace == "":
		return fmt.Errorf("--namespace is empty (see %s --help)", cmd.CommandPath())
	}
	return f.cleanCluster(cmd)
}

func cleanHost(cmd *cobra.Command, pinDir string) error {
	if err := hostnet.Cleanup(pinDir); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "This host has no pool address or pinned program of Sluice's left.")
	return nil
}

func (f *cleanupFlags) cleanCluster(cmd *cobra.Command) error {
	config, err := cluster.LoadConfig(f.kubeconfig)
	if err != nil {
		return err
	}
	config.Timeout = 30 * time.Second
	ctrllog.SetLogger(logr.Discard())
	server, err := client.New(config, client.Options{Scheme: cleanup.Scheme()})
	if err != nil {
		return err
	}
	return cleanup.Run(cmd.Context(), cleanup.Options{Client: server, Namespace: f.namespace, Timeout: f.timeout, Out: cmd.OutOrStdout()})
}
