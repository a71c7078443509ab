// Command sluice is a Kubernetes Gateway API implementation. docs/cli.md is its manual.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/dataplane"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], dataplane.Options{}, os.Stdout, os.Stderr))
}

// run returns the exit status. The flags' values are laid over base.
func run(ctx context.Context, args []string, base dataplane.Options, stdout, stderr io.Writer) int {
	root := rootCommand(base)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	for _, line := range errorLines(err) {
		fmt.Fprintln(stderr, "sluice:", files.Printable(strings.ReplaceAll(line, "\t", "  ")))
	}
	return 1
}

func errorLines(err error) []string {
	if err == nil {
		return []string{}
	}
	return strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' })
}

func rootCommand(base dataplane.Options) *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Sluice serves the Kubernetes Gateway API, from a cluster or from files",
		Example: `  sluice demo
  sluice check -f gateway.yaml
  sluice explain -f gateway.yaml http://localhost:8080/
  sluice serve -f gateway.yaml --backend web=127.0.0.1:3000`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(serveCommand(base), nodeCommand(base), controllerCommand(), cleanupCommand(), probeCommand(), demoCommand(base), versionCommand())
	root.AddCommand(checkCommand(), explainCommand(), doctorCommand(), selfTestCommand())
	addCompletions(root)
	return root
}
