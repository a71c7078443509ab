// Package status writes what the translator says into the objects' status, beside
// what other controllers say, and announces changes for better or worse as Events.
//
// A Writer compares the wanted status with the watched object and with nothing that
// it remembers, so a new leader writes only what is wrong.
package status

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

const (
	workersPerQueue = 6
	writeTimeout    = 15 * time.Second
)

type queue = workqueue.TypedDelayingInterface[translate.ID]

// Writer keeps statuses as they are wanted. See and Want never wait for the server.
type Writer struct {
	server Server
	log    *slog.Logger
	// Classes, Gateways and ListenerSets are few, and must not wait behind the routes and policies.
	few, many queue

	mu      sync.Mutex
	objects map[translate.ID]*tracked
}

// New returns a Writer that must be Run.
func New(server Server, log *slog.Logger) *Writer {
	return &Writer{
		server: server, log: log, objects: map[translate.ID]*tracked{},
		few: workqueue.NewTypedDelayingQueue[translate.ID](), many: workqueue.NewTypedDelayingQueue[translate.ID](),
	}
}

// See takes in what the watch shows. It returns the objects that are new or have a
// new generation, ours or not: none of those is written until Want is called for it.
func (w *Writer) See(changes []objects.Change) (unjudged []translate.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, change := range changes {
		stored, ok := storedIn(change.Object)
		switch t := w.objects[stored.ID]; {
		case !ok:
		case change.Deleted:
			delete(w.objects, stored.ID)
		case t == nil || t.object.GetUID() != change.Object.GetUID() || t.object.GetGeneration() != change.Object.GetGeneration():
			w.objects[stored.ID] = &tracked{object: change.Object}
			unjudged = append(unjudged, stored.ID)
		default:
			t.object = change.Object
			w.queueOf(stored.ID).Add(stored.ID)
		}
	}
	return unjudged
}

// Want sets our part of the status of an object as it was last seen. One with
// nothing but an ID withdraws whatever we have said.
func (w *Writer) Want(status translate.Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if t := w.objects[status.ID]; t != nil && !reflect.DeepEqual(t.want, &status) {
		t.want = &status
		w.queueOf(status.ID).Add(status.ID)
	}
}

// Queued counts the objects that wait for a worker.
func (w *Writer) Queued() int { return w.few.Len() + w.many.Len() }

func (w *Writer) queueOf(id translate.ID) queue {
	switch id.Kind {
	case "GatewayClass", "Gateway", "ListenerSet":
		return w.few
	}
	return w.many
}

// Run writes until ctx ends, and returns when no write is under way.
func (w *Writer) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for _, q := range []queue{w.few, w.many} {
		context.AfterFunc(ctx, q.ShutDown)
		for range workersPerQueue {
			workers.Go(func() { w.work(ctx, q) })
		}
	}
	workers.Wait()
}

func (w *Writer) work(ctx context.Context, q queue) {
	for {
		id, closed := q.Get()
		if closed || ctx.Err() != nil {
			return
		}
		if pause := w.update(ctx, id); pause > 0 {
			q.AddAfter(id, pause)
		}
		q.Done(id)
	}
}

// update writes one object's status if that is due, and gives when to look again, if ever.
func (w *Writer) update(ctx context.Context, id translate.ID) time.Duration {
	t, due, pause := w.next(id)
	if due == nil {
		return pause
	}
	attempt, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	result, err := w.server.Replace(attempt, due.Target, body(due.merged))
	if err == nil {
		w.succeeded(t, due, result)
		return 0
	}
	if ctx.Err() != nil {
		return 0
	}
	return w.failed(t, due, err)
}

func (w *Writer) next(id translate.ID) (t *tracked, due *write, pause time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if t = w.objects[id]; t != nil {
		due, pause = t.next(time.Now())
	}
	return t, due, pause
}

func (w *Writer) succeeded(t *tracked, done *write, result string) {
	if e, ok := eventFor(done.stored, done.merged); ok && isOurs(*done.want) {
		w.server.Announce(done.Target, e.kind, e.reason, e.message)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	const suspicious = 3
	if t.succeeded(done, result, time.Now()); t.restores == suspicious {
		w.logFor(done.ID).Warn("something else keeps overwriting this status, so it is put back less and less often")
	}
}

// failed stays quiet when the object has moved on, as the watch is about to show that.
func (w *Writer) failed(t *tracked, tried *write, err error) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && err.Error() != t.lastError {
		t.lastError = err.Error()
		w.logFor(tried.ID).Warn("cannot write a status; trying again", "error", err)
	}
	return t.failed(time.Now())
}

func (w *Writer) logFor(id translate.ID) *slog.Logger {
	return w.log.With("kind", id.Kind, "namespace", id.Namespace, "name", id.Name)
}
