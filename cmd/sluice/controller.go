package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"sluice.dev/sluice/controller/leader"
	"sluice.dev/sluice/controller/provision"
	"sluice.dev/sluice/dataplane/admin"
)

func controllerCommand() *cobra.Command {
	var (
		cluster clusterFlags
		options leader.Options

		address, probeSocket string
	)
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Give a cluster's Gateways their addresses, Services and status",
		Long: `Run one replica of the controller. The one that holds the Lease places Gateways
on the nodes, makes their Services, copies their Secrets, and writes status and Events.
Traffic does not depend on it.`,
		Example: `  sluice controller --address-mode pool --pool 192.0.2.16/28`,
		Args:    cobra.NoArgs,
	}
	cluster.addTo(cmd)
	addPlanFlags(cmd, &options.Plan)
	addServiceFlags(cmd, &options.Service)
	cmd.Flags().StringVar(&address, "admin", "off", "serve /healthz, /readyz and /metrics on `ADDR`")
	addProbeSocketFlag(cmd, &probeSocket)
	logger := addLogFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Kubeconfig, options.Namespace, options.Identity, options.Log = cluster.kubeconfig, cluster.namespace, identity(), logger()
		return runController(cmd, options, address, probeSocket)
	}
	return cmd
}

func runController(cmd *cobra.Command, options leader.Options, address, probeSocket string) error {
	if err := options.Plan.Validate(); err != nil {
		return err
	}
	controller, err := leader.New(options)
	if err != nil {
		return err
	}
	ctx, release := untilSignal(cmd.Context(), options.Log)
	defer release()
	server := newAdminServer(admin.WithProfiles(controller.Handler()), options.Log)
	defer server.Close()
	if err := errors.Join(server.listen(address), server.listenForProbes(probeSocket)); err != nil {
		return err
	}
	return controller.Run(ctx)
}

// identity is the pod's name, so that a restarted container has its Lease back at once.
func identity() string {
	if pod := os.Getenv("POD_NAME"); pod != "" {
		return pod
	}
	host, _ := os.Hostname() // only for the reader
	return host + "_" + rand.Text()
}

func addServiceFlags(cmd *cobra.Command, s *provision.ServiceOptions) {
	flags := cmd.Flags()
	flags.Func("service-type", "in service mode, the `TYPE` LoadBalancer (the default), NodePort or ClusterIP",
		oneOf(&s.Type, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort, corev1.ServiceTypeClusterIP))
	s.Type, s.Annotations = corev1.ServiceTypeLoadBalancer, map[string]string{}
	flags.Func("service-annotation", "a `KEY=VALUE` for every Gateway's Service (repeatable)", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("must be KEY=VALUE")
		}
		s.Annotations[key] = value
		return validation.ValidateAnnotations(s.Annotations, field.NewPath("annotations")).ToAggregate()
	})
	flags.StringVar(&s.LoadBalancerClass, "load-balancer-class", "", "the Services' loadBalancerClass `NAME`")
	flags.Var(&s.SourceRanges, "source-ranges", "the clients that load balancers let in (default: all)")
	flags.Func("ip-family-policy", "the Services' `POLICY`: SingleStack, PreferDualStack or RequireDualStack",
		oneOf(&s.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack, corev1.IPFamilyPolicyPreferDualStack, corev1.IPFamilyPolicyRequireDualStack))
}

func oneOf[T ~string](value *T, allowed ...T) func(string) error {
	return func(text string) error {
		if *value = T(text); !slices.Contains(allowed, *value) {
			return fmt.Errorf("must be one of %v", allowed)
		}
		return nil
	}
}
