package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
)

func commands() []*cobra.Command {
	run := command("exec HOST COMMAND...", "Run a command on control-plane, node1, node2 or client", cobra.MinimumNArgs(2), execute)
	run.Flags().SetInterspersed(false)
	return []*cobra.Command{
		{Use: "up", Short: "Start a cluster", Args: cobra.NoArgs, RunE: up},
		command("down", "Stop the cluster and remove all that it made", cobra.NoArgs,
			func(_ context.Context, c *cluster.Cluster, _ []string) error { return c.Down() }),
		run,
		command("load ARCHIVE", "Import an image archive on every node", cobra.ExactArgs(1),
			func(ctx context.Context, c *cluster.Cluster, archives []string) error {
				return c.LoadImage(ctx, archives[0])
			}),
		command("install [KEY=VALUE...]", "Install the experimental CRDs, and the checkout's Sluice with these chart values",
			cobra.ArbitraryArgs, installSluice),
		command("kill NODE|apiserver", "Cut a node's power, or kill the API server", cobra.ExactArgs(1), kill),
		command("start NODE|apiserver", "Bring back what was killed", cobra.ExactArgs(1), start),
	}
}

// command makes a subcommand that acts on a running cluster.
func command(use, short string, arguments cobra.PositionalArgs, act func(context.Context, *cluster.Cluster, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: arguments, RunE: func(cmd *cobra.Command, arguments []string) error {
		c, err := cluster.Open(dir)
		if err != nil {
			return err
		}
		return act(cmd.Context(), c, arguments)
	}}
}

func execute(ctx context.Context, c *cluster.Cluster, arguments []string) error {
	host, err := c.Host(arguments[0])
	if err != nil {
		return err
	}
	cmd := host.Command(ctx, arguments[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"))
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitStatus{exit}
	}
	return err
}

func installSluice(ctx context.Context, c *cluster.Cluster, values []string) error {
	if err := install.CRDs(ctx, c, install.Experimental); err != nil {
		return err
	}
	sluice, err := install.Load(ctx, c)
	if err != nil {
		return err
	}
	if err := sluice.Install(ctx, values...); err != nil {
		return fmt.Errorf("%w\n%s", err, install.Describe(ctx, c))
	}
	return nil
}

func kill(ctx context.Context, c *cluster.Cluster, names []string) error {
	if names[0] == "apiserver" {
		return c.KillAPIServer()
	}
	node, err := c.Host(names[0])
	if err != nil {
		return err
	}
	return c.KillNode(ctx, node)
}

func start(ctx context.Context, c *cluster.Cluster, names []string) error {
	if names[0] == "apiserver" {
		return c.StartAPIServer(ctx)
	}
	node, err := c.Host(names[0])
	if err != nil {
		return err
	}
	return c.StartNode(ctx, node)
}
