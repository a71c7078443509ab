package cluster

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"

	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/objects"
)

// startWatching returns once everything that exists is in changes. The
// informers go on adding to it until ctx ends.
func (s *Source) startWatching(ctx context.Context, changes *backlog) error {
	api, err := s.awaitAPI(ctx)
	if err != nil {
		return err
	}
	informers, err := s.newCache(api)
	if err != nil {
		return err
	}
	handlersSynced, err := subscribe(ctx, informers, changes)
	if err != nil {
		return err
	}
	go func() { _ = informers.Start(ctx) }() // fails only when started twice
	toolscache.WaitFor(ctx, "", handlersSynced...)
	return ctx.Err()
}

func (s *Source) newCache(api servedAPI) (cache.Cache, error) {
	config := rest.CopyConfig(s.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &outageLogger{next: next, log: s.log} })

	byObject := map[client.Object]cache.ByObject{}
	for _, kind := range kinds {
		byObject[kind.object] = cache.ByObject{
			Transform: func(object any) (any, error) { return kind.trim(object.(objects.Object)), nil },
		}
	}
	return cache.New(config, cache.Options{Scheme: api.scheme, Mapper: api.mapper, ByObject: byObject})
}

// subscribe gives the handlers' own sync checks: an informer counts as synced
// while its first objects are still on their way to the handler.
func subscribe(ctx context.Context, informers cache.Informers, changes *backlog) ([]toolscache.DoneChecker, error) {
	var synced []toolscache.DoneChecker
	for _, kind := range kinds {
		informer, err := informers.GetInformer(ctx, kind.object)
		if err != nil {
			return nil, err
		}
		handler, err := informer.AddEventHandler(changes)
		if err != nil {
			return nil, err
		}
		synced = append(synced, handler.HasSyncedChecker())
	}
	return synced, nil
}

// An outageLogger logs the start and end of an outage, once each. Informers
// retry a refused connection in silence.
type outageLogger struct {
	next http.RoundTripper
	log  *slog.Logger
	down atomic.Bool
}

func (o *outageLogger) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := o.next.RoundTrip(request)
	switch {
	case request.Context().Err() != nil: // our own doing
	case err != nil && !o.down.Swap(true):
		o.log.Warn("lost the API server; the last configuration stays in force", "error", err)
	case err == nil && o.down.Swap(false):
		o.log.Info("the API server is back")
	}
	return response, err
}
