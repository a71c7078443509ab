package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/source/cluster"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane"
)

func nodeCommand(base dataplane.Options) *cobra.Command {
	var kubeconfig, nodeName string
	engine := &engineFlags{options: base}
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Serve a cluster's Gateways on this node",
		Long: `Watch a Kubernetes API server, and serve the Gateways whose GatewayClass has
the controllerName ` + translate.ControllerName + `.`,
		Example: `  # In a pod, with its service account and $NODE_NAME
  sluice node

  # On a host
  sluice node --kubeconfig ~/.kube/config --node-name worker-1`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return serveCluster(kubeconfig, cmp.Or(nodeName, os.Getenv("NODE_NAME")), engine)
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig `FILE` (default: $KUBECONFIG, ~/.kube/config, then the pod's service account)")
	cmd.Flags().StringVar(&nodeName, "node-name", "", "this node's `NAME`, which tells local endpoints from others and gives the zone (default: $NODE_NAME)")
	engine.addTo(cmd)
	return cmd
}

func serveCluster(kubeconfig, nodeName string, engine *engineFlags) error {
	log := engine.logger()
	source, err := cluster.New(cluster.Options{Kubeconfig: kubeconfig}, log)
	if err != nil {
		return err
	}
	j := job{log: log, source: source, options: translate.Options{NodeName: nodeName}}
	if nodeName != "" {
		j.zone = func(ctx context.Context) string { return source.Zone(ctx, nodeName) }
	}
	return engine.serve(j)
}
