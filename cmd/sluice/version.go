package main

import (
	"cmp"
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

// release is set by a release build, with -ldflags "-X main.release=v1.2.3".
var release string

func version() string {
	own := "unknown"
	if build, ok := debug.ReadBuildInfo(); ok {
		own = build.Main.Version
	}
	return fmt.Sprintf("%s (Gateway API %s, %s, %s/%s)", cmp.Or(release, own), consts.BundleVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
