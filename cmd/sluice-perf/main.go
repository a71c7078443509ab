// Command sluice-perf measures Sluice beside other gateways on this machine.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice.dev/sluice/perf"
	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/report"
)

func main() {
	load.Main()
	// A closed terminal or pipe has to clean up too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

type invocation struct {
	perf.Options
	outputs outputs
	list    bool
	saved   string
}

func newCommand() *cobra.Command {
	in := invocation{Options: perf.Options{Progress: os.Stderr}}
	command := &cobra.Command{
		Use: "sluice-perf",
		Long: `Measure Sluice's CPU time per request, latency and memory beside HAProxy, nginx and
Traefik, in network namespaces and cgroups of its own. Needs root, two CPUs and nginx.`,
		Example: `  sluice-perf --list
  sudo sluice-perf -w quick --html report.html
  sudo sluice-perf -w policies --cpu-only
  sudo sluice-perf -w http1 -g sluice-remote --baseline ./sluice-before
  sudo sluice-perf -f manifests/ --url http://shop.example.com/cart -H 'X-Canary: true'
  sudo sluice-perf -w http1 -g sluice-remote --hold 60s
  sluice-perf --from run.json -w h2 -o svg`,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(c *cobra.Command, _ []string) error { return in.run(c.Context(), c.OutOrStdout()) },
	}
	command.Flags().SortFlags = false
	in.addFlags(command.Flags())
	in.outputs.addFlags(command.Flags())
	in.addOwnFlags(command.Flags())
	return command
}

func (in *invocation) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&in.list, "list", false, "list the sets, workloads and gateways, with the time that each set takes")
	flags.StringSliceVarP(&in.Workloads, "workloads", "w", nil, "workloads or sets to run (default targets)")
	flags.StringSliceVarP(&in.Gateways, "gateways", "g", nil, "gateways to measure (default all that are installed)")
	flags.IntVarP(&in.Rounds, "rounds", "r", perf.DefaultRounds, "interleaved rounds")
	flags.DurationVarP(&in.Duration, "duration", "d", time.Second, "length of each measurement at saturation; a fixed rate gets half")
	flags.DurationVar(&in.WarmUp, "warm-up", 400*time.Millisecond, "untimed load for each gateway before its first round")
	flags.IntSliceVar(&in.Loads, "loads", nil, "fixed rates besides 50, in `PERCENT,...` of the best peer's capacity")
	flags.BoolVar(&in.CPUOnly, "cpu-only", false, "leave out latency at fixed rates")
	flags.IntVar(&in.Cores, "cores", 1, "CPUs and workers for the gateway")
	flags.StringVar(&in.Congestion, "congestion-control", "", "TCP's algorithm on every host, such as cubic or bbr (default: the machine's)")
	flags.BoolVar(&in.External, "external-load", false, "saturate with wrk and h2load, as a check on the built-in generator")
	flags.StringVar(&in.Sluice, "sluice", "", "sluice `BINARY` (default: beside this program, then in PATH)")
	flags.StringVar(&in.Baseline, "baseline", "", "a second sluice `BINARY`, to compare the first with")
	flags.DurationVar(&in.Hold, "hold", 0, "keep one gateway under one workload this long, and print its pid for a profiler")
	flags.StringVar(&in.saved, "from", "", "measure nothing, and render the JSON report in `FILE`; -w picks workloads from it")
}

func (in *invocation) addOwnFlags(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&in.Own.Paths, "filename", "f", nil, "measure your own manifests, from the file or folder at `PATH`; repeatable")
	flags.StringVar(&in.Own.URL, "url", "", "with -f, the `URL` to request; its host is not looked up")
	flags.StringVarP(&in.Own.Method, "method", "X", "", "with -f, the request's `METHOD` (default GET)")
	flags.StringArrayVarP(&in.Own.Headers, "header", "H", nil, "with -f, a request header, as `'NAME: VALUE'`; repeatable")
	flags.IntVar(&in.Own.Connections, "connections", 0, "with -f, client connections (default 64)")
	flags.IntVar(&in.Own.Streams, "streams", 0, "with -f, use HTTP/2 with this many streams on each connection")
}

func (in *invocation) run(ctx context.Context, stdout io.Writer) error {
	if in.list {
		return list(stdout, in.Options)
	}
	if err := in.outputs.validate(); err != nil {
		return err
	}
	result, err := in.report(ctx)
	if result == nil || len(result.Workloads) == 0 {
		return err
	}
	return errors.Join(err, in.outputs.write(result, stdout), result.Err())
}

func (in *invocation) report(ctx context.Context) (*report.Report, error) {
	if in.saved != "" {
		return readSaved(in.saved, in.Workloads)
	}
	return perf.Run(ctx, in.Options)
}
