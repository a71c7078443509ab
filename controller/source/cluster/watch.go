package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
)

// A supervisor keeps a watch running for each kind that the cluster serves.
type supervisor struct {
	*Source
	watching *http.Client
	absent   []*mirror    // without a watch
	lost     chan *mirror // whose watch ended because its version is not served any more
}

// startWatching returns once everything that exists is in changes, or ctx ends.
// Until then the watches go on adding to it.
func (s *Source) startWatching(ctx context.Context, changes *backlog) {
	served, err := s.awaitAPI(ctx)
	if err != nil {
		return
	}
	v := s.newSupervisor(changes)
	started := v.start(ctx, served)
	if len(v.absent) > 0 {
		s.log.Info("some kinds have no CRD, and will be watched once they do", "kinds", describeMirrors(v.absent))
	}
	go v.run(ctx)
	for _, m := range started {
		select {
		case <-m.settled:
		case <-ctx.Done():
		}
	}
}

func (s *Source) newSupervisor(changes *backlog) *supervisor {
	v := &supervisor{
		Source: s, lost: make(chan *mirror, len(s.kinds)),
		watching: &http.Client{Transport: &outageLogger{next: cmp.Or(s.http.Transport, http.DefaultTransport), log: s.log}},
	}
	for _, k := range s.kinds {
		v.absent = append(v.absent, newMirror(k, changes))
	}
	return v
}

// start watches those of the absent kinds that are served.
func (v *supervisor) start(ctx context.Context, served meta.RESTMapper) (started []*mirror) {
	candidates := v.absent
	v.absent = nil
	for _, m := range candidates {
		resource, ok := m.resourceIn(served)
		if !ok {
			v.absent = append(v.absent, m)
			continue
		}
		started = append(started, m)
		v.resources.Store(m.Kind, resource)
		go func() {
			v.follow(ctx, m, resource)
			v.lost <- m
		}()
	}
	return started
}

// run looks for the absent kinds. It starts briskly, and does so again when a kind
// is lost, as the CRDs may be halfway through being installed.
func (v *supervisor) run(ctx context.Context) {
	pause := backoff(lookAgainPause)
	for ctx.Err() == nil {
		var again <-chan time.Time
		if len(v.absent) > 0 {
			again = time.After(pause.Step())
		}
		select {
		case <-ctx.Done():
		case m := <-v.lost:
			v.absent, pause = append(v.absent, m), backoff(lookAgainPause)
		case <-again:
			v.lookAgain(ctx)
		}
	}
}

func (v *supervisor) lookAgain(ctx context.Context) {
	served, err := v.discover()
	if err != nil {
		return // the running watches report an outage
	}
	for _, m := range v.absent {
		if _, ok := m.resourceIn(served); !ok && m.optional {
			m.settle() // its CRD may have gone before the first list
		}
	}
	if started := v.start(ctx, served); len(started) > 0 {
		v.log.Info("found new CRDs", "kinds", describeMirrors(started))
	}
}

func describeMirrors(mirrors []*mirror) string {
	kinds := make([]kind, len(mirrors))
	for i, m := range mirrors {
		kinds[i] = m.kind
	}
	return describe(kinds)
}

// An outageLogger logs the start and end of an outage, once each. Reflectors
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
