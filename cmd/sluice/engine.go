package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"sluice.dev/sluice/controller"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

// job is what a command wants served.
type job struct {
	log     *slog.Logger
	source  objects.Source
	options translate.Options
	// zone, if set, gives options.Zone. It may wait, so it runs with the admin server up.
	zone func(context.Context) string
	// started, if set, runs after the first snapshot is applied. An error ends the command.
	started func(*dataplane.Engine, *config.Snapshot) error
}

// serve runs an engine until a signal comes, and then drains it.
func (e *engineFlags) serve(j job) error {
	if e.drainTimeout < 0 {
		return errors.New("--drain-timeout cannot be negative")
	}
	ctx, release := untilSignal(e.cmd.Context(), j.log)
	defer release()
	e.options.Log = j.log
	engine, err := dataplane.Start(e.options)
	if err != nil {
		return err
	}
	stopAdmin, err := e.startAdmin(engine, j.log)
	defer stopAdmin()
	defer e.drain(engine, j.log)
	if err != nil {
		return err
	}
	return j.follow(ctx, engine)
}

func (j job) follow(ctx context.Context, engine *dataplane.Engine) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if j.zone != nil {
		j.options.Zone = j.zone(ctx)
	}
	var failure error
	err := controller.Serve(ctx, j.source, j.options, func(snapshot *config.Snapshot) {
		engine.Apply(snapshot)
		if started := j.started; started != nil {
			j.started = nil
			if failure = started(engine, snapshot); failure != nil {
				cancel()
			}
		}
	}, j.log)
	return errors.Join(err, failure)
}

func (e *engineFlags) drain(engine *dataplane.Engine, log *slog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), e.drainTimeout)
	defer cancel()
	if err := engine.Shutdown(ctx); err != nil {
		log.Warn("--drain-timeout has passed", "error", err)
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

// requireAPort fails if there are ports to serve and the engine has none of them.
func requireAPort(engine *dataplane.Engine, snapshot *config.Snapshot) error {
	var reasons []string
	for address, err := range engine.Unavailable() {
		reasons = append(reasons, fmt.Sprintf("cannot listen on %s: %v", address, err))
	}
	if len(reasons) == 0 || len(reasons) < len(snapshot.Ports) {
		return nil
	}
	slices.Sort(reasons)
	return errors.New(strings.Join(reasons, "\n"))
}
