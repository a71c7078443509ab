//go:build e2e

package host

import (
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

func TestSmoke(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Backend("127.0.1.1")
		target := r.Site("127.0.1.1")
		sluice := r.Serve(rig.Options{})
		run := load.Start(1, target.Mix(10)...)
		time.Sleep(2 * time.Second)
		result := run.Stop()
		rig.Must(t, result.Check(r.Ledger))
		sluice.RequireBPF()
		rig.Report(t, "%v", result)
	})
}
