package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/listen"
)

func serveCommand(base dataplane.Options) *cobra.Command {
	manifests, engine := &fileFlags{}, &engineFlags{options: base}
	var probation time.Duration
	cmd := &cobra.Command{
		Use:   "serve -f PATH...",
		Short: "Serve the Gateways in manifest files",
		Long: `Serve every Gateway in Kubernetes manifests, whatever its class, and follow
changes to the files. A file that goes bad keeps its last good objects serving.`,
		Example: `  # Backends come from the Services and EndpointSlices in the folder
  sluice serve -f /etc/sluice

  # Service "web" is two local processes
  sluice serve -f gateway.yaml --backend web=127.0.0.1:3000 --backend web=127.0.0.1:3001`,
		RunE: func(*cobra.Command, []string) error { return serveFiles(manifests, engine, probation) },
	}
	manifests.addTo(cmd)
	cmd.Flags().BoolVar(&engine.options.Replace, "replace", false, "take over from the Sluice process that has the ports, which then drains and exits")
	cmd.Flags().DurationVar(&probation, "probation", 5*time.Second, "with --replace, time for which the old process stands by, in case this one fails")
	engine.addTo(cmd)
	return cmd
}

func serveFiles(manifests *fileFlags, engine *engineFlags, probation time.Duration) error {
	if probation < 0 {
		return errors.New("--probation cannot be negative")
	}
	options, err := manifests.options(engine.cmd.Context())
	if err != nil {
		return err
	}
	log := engine.logger()
	started := func(e *dataplane.Engine, snapshot *config.Snapshot) error {
		if len(snapshot.Ports) == 0 {
			log.Warn("the manifests have no Gateway listener to serve yet")
		}
		if err := requireNoRival(e, engine.options.Replace); err != nil {
			return err
		}
		if err := requireAPort(e, snapshot); err != nil {
			return err
		}
		time.AfterFunc(probation, e.DismissPredecessors)
		return nil
	}
	source := files.New(manifests.paths, log)
	j := manifestJob(source, options, log, started)
	j.metrics = append(j.metrics, prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "sluice_files_in_error", Help: "Manifest files that cannot be loaded as they are."},
		func() float64 { return float64(source.InError()) }))
	return engine.serve(j)
}

// requireNoRival fails if a port stays with another Sluice process. Serving the rest
// would split one configuration between two, or dismiss the only one that has the port.
func requireNoRival(engine *dataplane.Engine, replace bool) error {
	reasons := unavailable(engine, func(err error) bool { return errors.Is(err, listen.ErrSluiceServes) })
	switch {
	case len(reasons) == 0:
		return nil
	case replace:
		return fmt.Errorf("cannot take over from the running Sluice process, which serves on:\n%w", errors.Join(reasons...))
	}
	return fmt.Errorf("another Sluice process is running; use --replace to take over from it:\n%w", errors.Join(reasons...))
}
