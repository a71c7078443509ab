package perf

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// trial is one gateway under one workload, once. Each has a new testbed, so
// that none inherits another's sockets in TIME_WAIT or Sluice's eBPF programs.
type trial struct {
	*plan
	workload workload.Workload
	gateway  server.Gateway

	bed                            *testbed.Testbed
	backendProcess, gatewayProcess *testbed.Process
}

func (p *plan) measure(ctx context.Context, w workload.Workload, gateway server.Gateway) (figures report.Figures, err error) {
	bed, err := testbed.New(p.cgroupRoot, p.cpus)
	if err != nil {
		return figures, err
	}
	defer func() { err = errors.Join(err, bed.Close()) }()

	t := &trial{plan: p, workload: w, gateway: gateway, bed: bed}
	if err := t.startBackend(ctx); err != nil {
		return figures, fmt.Errorf("backend: %w", err)
	}
	if err := t.startGateway(ctx); err != nil {
		return figures, err
	}
	if figures, err = t.run(ctx); err != nil {
		return figures, t.explain(err)
	}
	return figures, nil
}

func (t *trial) run(ctx context.Context) (report.Figures, error) {
	if err := t.checkAnswers(ctx); err != nil {
		return report.Figures{}, err
	}
	if err := t.warmUp(ctx); err != nil {
		return report.Figures{}, fmt.Errorf("during warm-up: %w", err)
	}
	if err := t.announce(); err != nil {
		return report.Figures{}, err
	}
	return t.timeLoad(ctx)
}

// explain adds the gateway's own words to an error.
func (t *trial) explain(err error) error {
	if exited := t.gatewayProcess.Exited(); exited != nil {
		return errors.Join(err, exited)
	}
	if output := t.gatewayProcess.Stop(); output != "" {
		return fmt.Errorf("%w\n%s printed:\n%s", err, t.gateway.Name, output)
	}
	return err
}

// warmUp also checks answers under load, which would disturb a timed run.
func (t *trial) warmUp(ctx context.Context) error {
	if t.WarmUp == 0 {
		return nil
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		_, err := t.sendLoad(ctx, t.WarmUp)
		return err
	})
	tasks.Go(func() error {
		if err := sleep(ctx, t.WarmUp/4); err != nil {
			return err
		}
		return t.checkAnswers(ctx)
	})
	return tasks.Wait()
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

func (t *trial) sendLoad(ctx context.Context, duration time.Duration) (load.Result, error) {
	generator := load.For(t.workload)
	job := load.Job{Workload: t.workload, Address: server.GatewayAddress(t.workload), Duration: duration, Dir: t.bed.Dir}
	args, err := generator.Args(job)
	if err != nil {
		return load.Result{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, duration+patience, fmt.Errorf("%s did not finish", generator.Name))
	defer cancel()
	output, err := t.bed.Client.Run(ctx, append([]string{t.programs[generator.Name].Path}, args...))
	if err != nil {
		return load.Result{}, err
	}
	result, err := generator.Parse(job, output)
	if err != nil {
		return load.Result{}, err
	}
	return result, result.Check(t.workload.ResponseSize)
}
