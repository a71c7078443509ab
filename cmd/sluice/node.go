package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/hostnet"
	"sluice.dev/sluice/controller/node"
	"sluice.dev/sluice/controller/source/cluster"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane"
)

type nodeFlags struct {
	clusterFlags
	plan             address.Plan
	nodeName, pinDir string
	engine           engineFlags
}

func nodeCommand(base dataplane.Options) *cobra.Command {
	n := &nodeFlags{engine: engineFlags{options: base}}
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Serve a cluster's Gateways on this node",
		Long: `Watch a Kubernetes API server, and serve the Gateways whose GatewayClass has
the controllerName ` + translate.ControllerName + `, where "sluice controller"
places them. The Helm chart runs this on every node.`,
		Example: `  # In a pod, with its service account, $NODE_NAME, $POD_NAME and $POD_UID
  sluice node --address-mode pool --pool 192.0.2.16/28`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return n.run() },
	}
	n.addTo(cmd)
	addPlanFlags(cmd, &n.plan)
	flags := cmd.Flags()
	flags.StringVar(&n.nodeName, "node-name", "", "this node's `NAME` (default: $NODE_NAME)")
	flags.StringVar(&n.pinDir, "pin-dir", defaultPinDir, "the `DIR` on a BPF filesystem for the program that guards pool addresses")
	n.engine.addTo(cmd)
	return cmd
}

func (n *nodeFlags) run() error {
	if err := n.plan.Validate(); err != nil {
		return err
	}
	log := n.engine.logger()
	source, err := cluster.New(cluster.Options{Kubeconfig: n.kubeconfig, Namespace: n.namespace}, log)
	if err != nil {
		return err
	}
	if n.nodeName = cmp.Or(n.nodeName, os.Getenv("NODE_NAME")); n.nodeName == "" {
		return errors.New("give --node-name, or set NODE_NAME")
	}
	parts := node.Parts{Source: source, Options: translate.Options{Plan: n.plan, NodeName: n.nodeName}, Log: log}
	if parts.Reporter, err = n.reporter(source.Config(), log); err != nil {
		return err
	}
	reconciler := node.New()
	j := job{log: log, follow: func(ctx context.Context, engine *dataplane.Engine) error {
		parts.Engine, parts.Options.Zone = engine, source.Zone(ctx, n.nodeName)
		return reconciler.Run(ctx, parts)
	}}
	if uid := os.Getenv("POD_UID"); uid != "" && n.plan.Mode == address.Service {
		parts.Source, j.drained = node.OnceListed(source, types.UID(uid), log), node.AwaitDelivery
	}
	if n.plan.Mode == address.Pool {
		host, err := n.openHost(source.Config(), reconciler.Recheck, log)
		if err != nil {
			return err
		}
		defer host.Close()
		parts.Host, j.retired = host, host.Resign
	}
	options := &n.engine.options
	options.DedicatedIPs, options.Replace, options.PortsChanged = n.plan.Mode == address.Pool, n.plan.Mode != address.Service, reconciler.Recheck
	return n.engine.serve(j)
}

func (n *nodeFlags) reporter(config *rest.Config, log *slog.Logger) (*node.Reporter, error) {
	pod := node.Pod{Namespace: n.namespace, Name: os.Getenv("POD_NAME"), UID: types.UID(os.Getenv("POD_UID"))}
	if pod.Name == "" || pod.UID == "" {
		log.Warn("POD_NAME or POD_UID is not set, so what this process serves does not count towards a Gateway's status")
		return nil, nil
	}
	scheme := runtime.NewScheme()
	if err := api.AddToScheme(scheme); err != nil {
		return nil, err
	}
	writer, err := client.New(config, client.Options{Scheme: scheme})
	return node.NewReporter(writer, pod, log), err
}

func (n *nodeFlags) openHost(config *rest.Config, changed func(), log *slog.Logger) (*hostnet.Addresses, error) {
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return hostnet.Open(hostnet.Options{NodeName: n.nodeName, Namespace: n.namespace, PinDir: n.pinDir, Leases: leases, Changed: changed, Log: log})
}
