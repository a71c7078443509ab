package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/explain"
)

type explainFlags struct {
	fileFlags
	question            explain.Question
	kubeconfig, context string
	output              outputFormat
}

func explainCommand() *cobra.Command {
	f := &explainFlags{}
	cmd := &cobra.Command{
		Use:   "explain [-f PATH] [-X METHOD] [-H HEADER] URL",
		Short: "Say what would become of a request, and why",
		Long: `Show the listener and the rule that win a request, why the nearest rivals lose, the
policies that apply, and the request as each backend would see it. The engine's own
parser, matcher and filters decide, and nothing is sent to any backend.

Without -f it reads the current cluster, which takes the right to list, but no Secret.
The URL's scheme is http, https, tls, tcp or udp. A 404 that is explained is no failure.`,
		Example: `  sluice explain -f deploy/examples localhost:8080/split
  sluice explain -X POST -H 'X-Canary: true' https://shop.example.com/orders
  sluice explain --context prod --client 192.0.2.7 https://shop.example.com/admin
  sluice explain --gateway infra/edge tcp://db.example.com:5432
  sluice explain -o json https://shop.example.com/ | jq '.gateways[0].rule'`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"http://", "https://", "tls://", "tcp://", "udp://"},
			cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addTo(cmd)
	return cmd
}

func (f *explainFlags) addTo(cmd *cobra.Command) {
	f.fileFlags.addTo(cmd)
	cmd.Args = f.takeURL
	flags, q := cmd.Flags(), &f.question
	flags.StringVarP(&q.Method, "request", "X", "", "the request's `METHOD` (default GET)")
	flags.StringArrayVarP(&q.Headers, "header", "H", nil, "a `HEADER` such as 'X-Canary: true'; repeatable")
	flags.TextVar(&q.Client, "client", explain.DefaultClient, "the `IP` that the connection is from")
	flags.StringVar(&q.Gateway, "gateway", "", "ask only the Gateway of this `NAME` or NAMESPACE/NAME")
	flags.TextVar(&q.Address, "address", netip.Addr{}, "the `IP` that the URL's host resolves to, which picks among Gateways")
	flags.IntVar(&q.Rivals, "rivals", 5, "show up to this `NUMBER` of losing rules; if given, far-fetched ones too")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `FILE` (default: $KUBECONFIG, ~/.kube/config, then the pod's service account)")
	flags.StringVar(&f.context, "context", "", "the `NAME` of a context in it (default: the current one)")
	f.output.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("filename", "kubeconfig")
	cmd.MarkFlagsMutuallyExclusive("filename", "context")
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("gateway", f.completeGateways)
	_ = cmd.RegisterFlagCompletionFunc("context", f.completeContexts)
}

// takeURL takes the arguments before the last as further paths.
func (f *explainFlags) takeURL(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 || len(args) > 1 && len(f.paths) == 0:
		return fmt.Errorf("give one URL (see %s --help)", cmd.CommandPath())
	case f.question.Rivals < 0:
		return errors.New("--rivals cannot be negative")
	case len(f.paths) == 0 && len(f.backends) > 0:
		return errors.New("--backend needs -f")
	}
	if f.question.URL = args[len(args)-1]; len(f.paths) == 0 {
		return nil
	}
	return f.addPaths(cmd, args[:len(args)-1])
}

func (f *explainFlags) run(cmd *cobra.Command) error {
	f.question.Thorough = cmd.Flags().Changed("rivals")
	call, err := f.question.Parse()
	if err != nil {
		return err
	}
	site, err := f.site(cmd.Context())
	if err != nil {
		return err
	}
	explanation, err := site.Explain(call)
	if err != nil {
		return err
	}
	return f.output.print(cmd, explanation, func(line printLine) { printExplanation(line, explanation) })
}

func (f *explainFlags) site(ctx context.Context) (*explain.Site, error) {
	if len(f.paths) > 0 {
		return f.load(ctx)
	}
	config, err := f.clientConfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("name manifests with -f PATH, or a cluster with --kubeconfig or $KUBECONFIG")
	} else if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return explain.ReadCluster(ctx, config, planOf)
}

func (f *explainFlags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
}

// planOf reads the arguments of a node.
func planOf(arguments []string) (plan address.Plan, ok bool) {
	cmd := &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	addPlanFlags(cmd, &plan)
	ok = len(arguments) > 0 && arguments[0] == "node" && cmd.ParseFlags(arguments) == nil
	return plan, ok
}

// completeGateways reads only files, as a key press should not list a cluster.
func (f *explainFlags) completeGateways(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if f.paths = slices.Compact(slices.Sorted(slices.Values(f.paths))); len(f.paths) > 0 && !slices.Contains(f.paths, "-") {
		if site, err := f.load(cmd.Context()); err == nil {
			names = site.Gateways()
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (f *explainFlags) completeContexts(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if config, err := f.clientConfig().RawConfig(); err == nil {
		names = slices.Sorted(maps.Keys(config.Contexts))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
