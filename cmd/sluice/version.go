package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "sluice version", version()) },
	}
}

func version() string {
	own := "unknown"
	if build, ok := debug.ReadBuildInfo(); ok {
		own = build.Main.Version
	}
	return fmt.Sprintf("%s (Gateway API %s, %s, %s/%s)", own, consts.BundleVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
