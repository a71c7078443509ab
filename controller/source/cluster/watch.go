package cluster

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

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
	config, down := rest.CopyConfig(s.config), new(atomic.Bool)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &outageLogger{next, s.log, down} })
	synced, err := watch(ctx, config, api, changes)
	if err != nil {
		return err
	}
	if len(api.absent) > 0 {
		s.log.Info("some kinds have no CRD, and will be watched once they do", "kinds", describe(api.absent))
		go s.watchLate(ctx, config, api.absent, changes)
	}
	toolscache.WaitFor(ctx, "", synced...)
	return ctx.Err()
}

// watchLate looks for the absent kinds until it has them all. It starts briskly,
// as the CRDs may be halfway through being installed.
func (s *Source) watchLate(ctx context.Context, config *rest.Config, absent []kind, changes *backlog) {
	err := backoff(30*time.Second).Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		api, err := s.discover(absent)
		if err != nil || len(api.served) == 0 {
			return false, nil // the running watches report an outage
		}
		s.log.Info("found new CRDs", "kinds", describe(api.served))
		absent = api.absent
		_, err = watch(ctx, config, api, changes)
		return len(absent) == 0, err
	})
	if err != nil && ctx.Err() == nil {
		s.log.Error("cannot watch the new CRDs", "error", err)
	}
}

// watch starts an informer for each served kind.
func watch(ctx context.Context, config *rest.Config, api servedAPI, changes *backlog) ([]toolscache.DoneChecker, error) {
	informers, err := newCache(config, api)
	if err != nil {
		return nil, err
	}
	synced, err := subscribe(ctx, informers, api.served, changes)
	if err == nil {
		go func() { _ = informers.Start(ctx) }() // fails only when started twice
	}
	return synced, err
}

func newCache(config *rest.Config, api servedAPI) (cache.Cache, error) {
	byObject := map[client.Object]cache.ByObject{}
	for _, kind := range api.served {
		byObject[kind.object] = cache.ByObject{
			Transform: func(object any) (any, error) { return kind.trim(object.(objects.Object)), nil },
		}
	}
	return cache.New(config, cache.Options{Scheme: api.scheme, Mapper: api.mapper, ByObject: byObject})
}

// subscribe gives the handlers' own sync checks: an informer counts as synced
// while its first objects are still on their way to the handler.
func subscribe(ctx context.Context, informers cache.Informers, kinds []kind, changes *backlog) ([]toolscache.DoneChecker, error) {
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
	down *atomic.Bool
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
