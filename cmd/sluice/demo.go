package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/deploy/demo"
)

func demoCommand(base dataplane.Options) *cobra.Command {
	var port uint16
	engine := &engineFlags{options: base}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve example routes on loopback, and print requests to try",
		Long: `Serve the manifests of deploy/examples on 127.0.0.1, to built-in backends that
answer with their name and the request that they saw. It needs no privileges.`,
		Example: `  sluice demo
  sluice demo --port 9000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if port == 0 || !cmd.Flags().Changed("port") {
				if port, err = demo.FreePort(port); err != nil {
					return err
				}
			}
			return serveDemo(port, engine)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", demo.DefaultPort, "`PORT` to serve on, or 0 for any; a busy default gives way to a free one")
	engine.addTo(cmd)
	return cmd
}

func serveDemo(port uint16, engine *engineFlags) error {
	d, err := demo.Start(port)
	if err != nil {
		return err
	}
	defer d.Close()
	started := func(e *dataplane.Engine, snapshot *config.Snapshot) error {
		if err := requireAPort(e, snapshot); err != nil {
			return err
		}
		_, err := fmt.Fprint(engine.cmd.OutOrStdout(), d.Guide())
		return err
	}
	options := translate.Options{AnyClass: true, Backends: d.Backends}
	return engine.serve(manifestJob(d, options, engine.logger(), started))
}
