package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/doctor"
)

const selfTestName = "self-test"

func doctorCommand() *cobra.Command {
	var output outputFormat
	options := doctor.Options{SelfTest: []string{"/proc/self/exe", selfTestName}}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this kernel and these privileges allow, and what to change",
		Long: `Check for eBPF steering, the fast path, the fence, low ports, descriptors and memory,
and ask a running Sluice what it found. Programs are attached only to a scratch
network namespace and cgroup. In a node's pod, the flags default to the node's own.
Sluice serves files without any of these, so the exit status is 0 whatever is found.`,
		Example: `  sluice doctor
  sudo sluice doctor -o json
  kubectl -n sluice-system exec daemonset/sluice-node -- /sluice doctor`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Admin, "admin", defaultAdmin, "ask the Sluice whose --admin or --probe-socket is `ADDR`, or \"off\"")
	flags.StringVar(&options.Cgroup, "cgroup", "", "the cgroup v2 `DIR` that the fast path would be narrowed to")
	flags.StringVar(&options.PinDir, "pin-dir", defaultPinDir, "the `DIR` where the fence would be pinned")
	output.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		first, _ := os.ReadFile("/proc/1/cmdline") // unreadable where it is not ours
		followNode(&options, flags, strings.Split(strings.TrimSuffix(string(first), "\x00"), "\x00")[1:])
		return runDoctor(cmd, options, output)
	}
	return cmd
}

func runDoctor(cmd *cobra.Command, options doctor.Options, output outputFormat) error {
	if options.Admin == "off" {
		options.Admin = ""
	}
	// The scratch cgroup must go even then.
	ctx, release := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	report := doctor.Examine(ctx, options)
	if err := ctx.Err(); err != nil {
		return err
	}
	return output.print(cmd, report, func(line printLine) { printDiagnosis(line, report) })
}

// parseNodeArguments gives nil unless they are those of "sluice node".
func parseNodeArguments(arguments []string) *pflag.FlagSet {
	if len(arguments) == 0 || arguments[0] != "node" {
		return nil
	}
	flags := nodeCommand(dataplane.Options{}).Flags()
	flags.ParseErrorsAllowlist.UnknownFlags = true // of another release
	if flags.Parse(arguments[1:]) != nil {
		return nil
	}
	return flags
}

// followNode takes the settings that were not given from a node's arguments, if they are such.
func followNode(options *doctor.Options, given *pflag.FlagSet, arguments []string) {
	node := parseNodeArguments(arguments)
	if node == nil {
		return
	}
	value := func(name string) string { return node.Lookup(name).Value.String() }
	for name, setting := range map[string]string{
		"admin": cmp.Or(value("probe-socket"), value("admin")), "cgroup": value("cgroup"), "pin-dir": value("pin-dir"),
	} {
		if !given.Changed(name) {
			_ = given.Set(name, setting) // any text will do
		}
	}
	mode := address.Mode(value("address-mode"))
	if mode != address.Pool {
		options.Unused = append(options.Unused, doctor.Fence)
	}
	if mode == address.Service {
		options.Unused = append(options.Unused, doctor.LowPorts)
	}
}

func printDiagnosis(line printLine, r doctor.Report) {
	line("Linux %s, user %d, capabilities: %s", r.Kernel, r.User, cmp.Or(strings.Join(r.Capabilities, " "), "none"))
	if r.Running != nil {
		line("")
		printRunning(line, r.Running)
	}
	line("")
	line("What this process could use:")
	for _, c := range r.Checks {
		line("  %-12s %-12s %s", c.Name, c.Status, c.Detail)
		if c.Remedy != "" {
			line("  %-25s -> %s", "", c.Remedy)
		}
	}
}

func printRunning(line printLine, r *doctor.Running) {
	if r.Kernel == nil {
		line("No running Sluice answered at %s (%s)", r.Admin, r.Error)
		return
	}
	state := func(f dataplane.Feature) string {
		if f.On {
			return "on"
		}
		return fmt.Sprintf("%-12s %s", "off", cmp.Or(f.Reason, "turned off by its settings"))
	}
	line("The Sluice running at %s:", r.Admin)
	line("  %-12s %s", doctor.Steering, state(r.Steering))
	line("  %-12s %s", doctor.FastPath, state(r.FastPath))
}

// selfTestCommand is what doctor starts in its scratch cgroup.
func selfTestCommand() *cobra.Command {
	return &cobra.Command{Use: selfTestName + " CGROUP", Hidden: true, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		err := doctor.SelfTest(args[0])
		if err != nil {
			fmt.Fprintln(cmd.OutOrStdout(), err)
		}
		return err
	}}
}
