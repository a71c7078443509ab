package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
)

// clusterFlags find an installation of Sluice.
type clusterFlags struct{ kubeconfig, namespace string }

func (c *clusterFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `FILE` (default: $KUBECONFIG, ~/.kube/config, then the pod's service account)")
	flags.StringVar(&c.namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), api.DefaultNamespace), "the namespace `NAME` that Sluice is installed in; $POD_NAMESPACE sets the default")
}

// addPlanFlags adds those that the controller and the nodes must agree on. The caller validates the plan.
func addPlanFlags(cmd *cobra.Command, plan *address.Plan) {
	flags := cmd.Flags()
	plan.NodePorts = address.Ports{{First: 80, Last: 80}, {First: 443, Last: 443}}
	flags.TextVar(&plan.Mode, "address-mode", address.Service, "how Gateways get addresses: the `MODE` service, pool or node")
	flags.Var(&plan.Pools, "pool", "addresses to hand out, in pool mode")
	flags.Var(&plan.StaticPools, "static-pool", "addresses that are only for Gateways which ask for them")
	flags.Var(&plan.NodePorts, "node-ports", "ports and ranges that Gateways may take, in node mode")
}
