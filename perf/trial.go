package perf

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// trial is one gateway under one workload. Each has its own testbed, so that
// none inherits another's sockets in TIME_WAIT or Sluice's eBPF programs.
type trial struct {
	*plan
	workload workload.Workload
	gateway  server.Gateway

	bed                            *testbed.Testbed
	backendProcess, gatewayProcess *testbed.Process

	row         report.Row
	interrupted bool
}

func (t *trial) direct() bool { return t.gateway.Role == server.Direct }

// address is where the load goes.
func (t *trial) address() string {
	if t.direct() {
		return server.BackendAddress(t.workload)
	}
	return server.GatewayAddress(t.workload)
}

func (t *trial) open(ctx context.Context) error {
	if err := t.startServers(ctx); err != nil {
		return err
	}
	if err := t.checkAnswers(ctx); err != nil || t.workload.Refusal() == 0 {
		return err
	}
	return t.checkRefusal(ctx)
}

func (t *trial) startServers(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if t.bed, err = testbed.New(t.cgroupRoot, t.cpus); err != nil {
		return err
	}
	if err := t.startBackend(ctx); err != nil {
		return fmt.Errorf("backend: %w", err)
	}
	if err := t.startGateway(ctx); err != nil || t.Congestion == "" {
		return err
	}
	return t.bed.SetCongestionControl(t.Congestion) // last, as having no gateway adds routes
}

func (t *trial) close() error {
	if t.bed == nil {
		return nil
	}
	return t.bed.Close()
}

// fail ends the trial, unless err is nil.
func (t *trial) fail(err error) {
	if err != nil {
		t.row.Error, t.interrupted = t.explain(err).Error(), errors.Is(err, context.Canceled)
	}
}

// explain adds the gateway's own words to an error.
func (t *trial) explain(err error) error {
	if t.gatewayProcess == nil {
		return err
	}
	if exited := t.gatewayProcess.Exited(); exited != nil {
		return errors.Join(err, exited)
	}
	if output := t.gatewayProcess.Stop(); output != "" {
		return fmt.Errorf("%w\n%s printed:\n%s", err, t.gateway.Name, output)
	}
	return err
}

// warmUp also checks forwarding under load, which would disturb a timed run.
func (t *trial) warmUp(ctx context.Context) error {
	if t.WarmUp == 0 || t.workload.Idle {
		return nil
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		_, err := t.sendLoad(ctx, load.BuiltIn, load.Job{Duration: t.WarmUp})
		return err
	})
	tasks.Go(func() error {
		if err := sleep(ctx, t.WarmUp/4); err != nil {
			return err
		}
		return t.checkAnswers(ctx)
	})
	if err := tasks.Wait(); err != nil {
		return fmt.Errorf("during warm-up: %w", err)
	}
	return nil
}

// announce tells the user which processes to profile, if asked to.
func (t *trial) announce() error {
	if t.Hold == 0 {
		return nil
	}
	pids, err := t.bed.Gateway.PIDs()
	if err != nil {
		return err
	}
	fmt.Fprintf(t.Progress, "%s is under load for %v on CPU %d, with its files in %s\npid %s\n",
		t.gateway.Name, t.Hold, t.cpus.Gateway, filepath.Join(t.bed.Dir, "gateway"), strings.Join(pids, ","))
	return nil
}

// sendLoad completes the job, and runs it.
func (t *trial) sendLoad(ctx context.Context, generator load.Generator, job load.Job) (load.Result, error) {
	job.Workload, job.Address, job.Dir, job.Meters = t.workload, t.address(), t.bed.Dir, t.bed.Meters()
	args, err := generator.Args(job)
	if err != nil {
		return load.Result{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, job.Duration+patience, fmt.Errorf("%s did not finish", generator.Name))
	defer cancel()
	output, err := t.bed.Client.Run(ctx, append([]string{t.programs[generator.Name].Path}, args...))
	if err != nil {
		return load.Result{}, err
	}
	return generator.Parse(job, output)
}
