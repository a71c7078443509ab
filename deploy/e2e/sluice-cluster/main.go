// Command sluice-cluster keeps a test cluster up, to be looked into by hand.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// dir is the cluster's directory, which also names it.
var dir string

func main() {
	root := &cobra.Command{
		Use:   "sluice-cluster",
		Short: "Run a two-node Kubernetes cluster in namespaces, with no link to the machine's network",

		SilenceUsage: true, SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&dir, "dir", defaultDir(), "the cluster's directory; each cluster has its own ($SLUICE_CLUSTER)")
	root.AddCommand(commands()...)

	err := root.Execute()
	if exit, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "sluice-cluster:", err)
		os.Exit(1)
	}
}

// exitStatus is the failure of the user's own command, which has spoken for itself.
type exitStatus struct{ *exec.ExitError }

func defaultDir() string {
	cache, err := os.UserCacheDir()
	if dir := os.Getenv("SLUICE_CLUSTER"); dir != "" || err != nil {
		return dir
	}
	return filepath.Join(cache, "sluice/cluster")
}

func up(cmd *cobra.Command, _ []string) error {
	c, err := cluster.Start(cmd.Context(), dir)
	if err != nil {
		return err
	}
	fmt.Println("The cluster is up, in", c.Dir)
	return c.Keep()
}
