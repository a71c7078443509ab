package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/controller"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

// manifestJob serves a source that needs no controller. It calls started after the
// first snapshot is applied, and ends if that fails.
func manifestJob(source objects.Source, options translate.Options, log *slog.Logger, started func(*dataplane.Engine, *config.Snapshot) error) job {
	return job{log: log, follow: func(ctx context.Context, engine *dataplane.Engine) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var first sync.Once
		var failure error
		err := controller.Serve(ctx, source, options, func(snapshot *config.Snapshot) {
			engine.Apply(snapshot)
			if first.Do(func() { failure = started(engine, snapshot) }); failure != nil {
				cancel()
			}
		}, log)
		return errors.Join(err, failure)
	}}
}

// requireAPort fails if there are ports to serve and the engine has none of them.
func requireAPort(engine *dataplane.Engine, snapshot *config.Snapshot) error {
	if reasons := unavailable(engine, func(error) bool { return true }); len(reasons) >= len(snapshot.Ports) {
		return errors.Join(reasons...)
	}
	return nil
}

// unavailable describes the addresses that the engine lacks for a chosen reason.
func unavailable(engine *dataplane.Engine, chosen func(error) bool) (reasons []error) {
	for address, err := range engine.Unavailable() {
		if chosen(err) {
			reasons = append(reasons, fmt.Errorf("cannot listen on %s: %w", address, err))
		}
	}
	slices.SortFunc(reasons, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return reasons
}
