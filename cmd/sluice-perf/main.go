// Command sluice-perf measures Sluice beside other gateways on this machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/perf"
	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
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

var formats = map[string]func(*report.Report, io.Writer) error{
	"table": (*report.Report).WriteTable,
	"json":  (*report.Report).WriteJSON,
}

func newCommand() *cobra.Command {
	options := perf.Options{Progress: os.Stderr}
	var format string
	command := &cobra.Command{
		Use:  "sluice-perf",
		Long: description(),
		Example: `  sudo sluice-perf
  sudo sluice-perf -w http1,rules -g sluice-local,haproxy -r 3 -o json
  sudo sluice-perf -w http1 -g sluice-remote --hold 60s`,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(c *cobra.Command, _ []string) error { return run(c.Context(), options, format) },
	}
	flags := command.Flags()
	flags.StringSliceVarP(&options.Workloads, "workloads", "w", nil, "workloads to run (default all)")
	flags.StringSliceVarP(&options.Gateways, "gateways", "g", nil, "gateways to measure (default all that are installed)")
	flags.IntVarP(&options.Rounds, "rounds", "r", perf.DefaultRounds, "interleaved rounds")
	flags.DurationVarP(&options.Duration, "duration", "d", 3*time.Second, "length of each measurement, in whole seconds")
	flags.DurationVar(&options.WarmUp, "warm-up", time.Second, "untimed load before each measurement, in whole seconds")
	flags.StringVar(&options.Sluice, "sluice", "", "sluice binary (default: beside this program, then in PATH)")
	flags.DurationVar(&options.Hold, "hold", 0, "keep one gateway under one workload this long, and print its pid for a profiler")
	flags.StringVarP(&format, "output", "o", "table", "table or json")
	return command
}

func run(ctx context.Context, options perf.Options, format string) error {
	write, known := formats[format]
	if !known {
		return fmt.Errorf("unknown output format %q: choose table or json", format)
	}
	result, err := perf.Run(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(write(result, os.Stdout), result.Err())
}

func description() string {
	var text strings.Builder
	text.WriteString("Measure Sluice's CPU time per request beside other gateways, in network\n" +
		"namespaces and cgroups of its own. Needs root, two CPUs, nginx, wrk and h2load.\n\nWorkloads:\n")
	for _, w := range workload.All() {
		fmt.Fprintf(&text, "  %-9s %s\n", w.Name, w.Description)
	}
	text.WriteString("\nGateways:\n")
	for _, gateway := range server.Gateways("") {
		fmt.Fprintf(&text, "  %s\n", gateway.Name)
	}
	return text.String()
}
