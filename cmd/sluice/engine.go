package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"sluice.dev/sluice/controller"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/admin"
)

// job is what a command wants served.
type job struct {
	log *slog.Logger
	// follow feeds the engine until its context ends.
	follow func(context.Context, *dataplane.Engine) error
	// retired, if set, runs when the deregistration delay begins.
	retired func()
	// drained, if set, has what is left of the drain timeout once every connection is closed.
	drained func(context.Context) error
	// metrics are those that only this command has.
	metrics []prometheus.Collector
}

// serve runs an engine until a signal comes or a successor dismisses it, and then drains it.
func (e *engineFlags) serve(j job) error {
	if e.drainTimeout < 0 {
		return errors.New("--drain-timeout cannot be negative")
	}
	if e.deregistrationDelay < 0 {
		return errors.New("--deregistration-delay cannot be negative")
	}
	signalled, release := untilSignal(e.cmd.Context(), j.log)
	defer release()
	serving, stop := context.WithCancel(context.WithoutCancel(signalled))
	defer stop()
	server := newAdminServer(nil, j.log)
	defer server.Close()
	e.options.Log, e.options.Dismissed = j.log, func() {
		j.log.Info("draining, as another process has taken over")
		server.giveWay()
		stop()
	}
	engine, err := dataplane.Start(e.options)
	if err != nil {
		return err
	}
	server.Handler = admin.Handler(engine, append(controller.Metrics(), j.metrics...)...)
	defer e.drain(engine, j)
	if err := e.openAdmin(serving, server); err != nil {
		return err
	}
	defer context.AfterFunc(signalled, func() {
		e.deregister(engine, j)
		stop()
	})()
	return j.follow(serving, engine)
}

// openAdmin does without the default address if it is taken, so that several
// instances can share a machine with no flags.
func (e *engineFlags) openAdmin(ctx context.Context, server adminServer) error {
	if err := server.listenForProbes(e.probeSocket); err != nil {
		return err
	}
	if e.options.Replace {
		return server.listenAfterPredecessor(ctx, e.admin)
	}
	err := server.listen(e.admin)
	if err != nil && !e.cmd.Flags().Changed("admin") {
		server.log.Warn("running without health checks and metrics; choose another address with --admin", "error", err)
		return nil
	}
	return err
}

// deregister serves on, unready, while load balancers learn to send elsewhere.
func (e *engineFlags) deregister(engine *dataplane.Engine, j job) {
	wasReady := engine.Ready()
	engine.Retire()
	if j.retired != nil {
		j.retired()
	}
	if wasReady {
		time.Sleep(e.deregistrationDelay)
	}
}

func (e *engineFlags) drain(engine *dataplane.Engine, j job) {
	ctx, cancel := context.WithTimeout(context.Background(), e.drainTimeout)
	defer cancel()
	if err := engine.Shutdown(ctx); err != nil {
		j.log.Warn("--drain-timeout has passed", "error", err)
	} else if j.drained != nil {
		if err := j.drained(ctx); err != nil {
			j.log.Warn("the last responses may not have reached their clients", "error", err)
		}
	}
}

// untilSignal ends the context at the first SIGINT or SIGTERM, and the process at the second.
func untilSignal(parent context.Context, log *slog.Logger) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		if first, ok := <-signals; ok {
			log.Info("draining; a second signal exits at once", "signal", first)
			cancel()
		}
		if _, ok := <-signals; ok {
			os.Exit(1)
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}
