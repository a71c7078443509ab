// Package controller keeps the engine in step with a source of API objects.
package controller

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane/config"
)

// largeBatch leaves so much garbage that it is worth handing back. Go would keep as much
// again as the configuration takes, which a node needs only if that goes on changing.
const largeBatch = 3000

// Serve runs source until ctx ends, and returns its error. It calls apply after
// the first batch of objects, and then whenever the snapshot changes, one call
// at a time.
func Serve(ctx context.Context, source objects.Source, options translate.Options, apply func(*config.Snapshot), log *slog.Logger) error {
	var applied *config.Snapshot
	return Follow(ctx, source, options, func(translator *translate.Translator, _ []translate.ID) {
		if snapshot := translator.Snapshot(); snapshot != applied {
			applied = snapshot
			apply(snapshot)
		}
	}, log)
}

// Follow translates each of source's batches, and calls update with the objects that
// it touched. It logs each object that goes wrong, and each that recovers.
func Follow(ctx context.Context, source objects.Source, options translate.Options, update func(*translate.Translator, []translate.ID), log *slog.Logger) error {
	translator := translate.New(options)
	faults := faultLog{log: log, causes: map[translate.ID]string{}}
	objectsInError.Reset()
	return source.Run(ctx, func(changes []objects.Change) {
		began := time.Now()
		touched := translator.Apply(changes)
		update(translator, touched)
		recordSync(time.Since(began))
		if len(changes) >= largeBatch {
			time.AfterFunc(time.Second, debug.FreeOSMemory) // by when the batch is garbage too
		}
		for _, id := range touched {
			if report, ok := translator.ReportOf(id); ok {
				faults.update(id, report)
			} else {
				faults.set(id, "")
			}
		}
	})
}
