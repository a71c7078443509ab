package main

import (
	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

func serveCommand(base dataplane.Options) *cobra.Command {
	manifests, engine := &fileFlags{}, &engineFlags{options: base}
	cmd := &cobra.Command{
		Use:   "serve -f PATH...",
		Short: "Serve the Gateways in manifest files",
		Long: `Serve every Gateway in Kubernetes manifests, whatever its class, and follow
changes to the files. A file that goes bad keeps its last good objects serving.`,
		Example: `  # Backends come from the Services and EndpointSlices in the folder
  sluice serve -f /etc/sluice

  # Service "web" is two local processes
  sluice serve -f gateway.yaml --backend web=127.0.0.1:3000 --backend web=127.0.0.1:3001`,
		RunE: func(*cobra.Command, []string) error { return serveFiles(manifests, engine) },
	}
	manifests.addTo(cmd)
	cmd.Flags().BoolVar(&engine.options.Replace, "replace", false, "take over from the Sluice process that has the ports, which then drains and exits")
	engine.addTo(cmd)
	return cmd
}

func serveFiles(manifests *fileFlags, engine *engineFlags) error {
	options, err := manifests.options(engine.cmd.Context())
	if err != nil {
		return err
	}
	log := engine.logger()
	started := func(e *dataplane.Engine, snapshot *config.Snapshot) error {
		if len(snapshot.Ports) == 0 {
			log.Warn("the manifests have no Gateway listener to serve yet")
		}
		if err := requireAPort(e, snapshot); err != nil {
			return err
		}
		e.DismissPredecessors()
		return nil
	}
	return engine.serve(manifestJob(files.New(manifests.paths, log), options, log, started))
}
