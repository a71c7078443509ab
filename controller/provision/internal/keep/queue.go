package keep

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// pause lies between two tries for one want. It slows a fight with another controller.
	pause          = time.Second
	outagePause    = 3 * time.Second
	longestBackOff = time.Minute
	// echoTime is how long the watch has to show a write. It never does if the object
	// is deleted again at once.
	echoTime     = 30 * time.Second
	writeTimeout = 40 * time.Second
)

// Run writes until ctx ends.
func (k *Keeper[T]) Run(ctx context.Context) {
	context.AfterFunc(ctx, k.queue.ShutDown)
	var writers sync.WaitGroup
	for range k.kind.Writers {
		writers.Go(func() {
			for key, closed := k.queue.Get(); !closed && ctx.Err() == nil; key, closed = k.queue.Get() {
				k.attend(ctx, key)
				k.queue.Done(key)
			}
		})
	}
	writers.Wait()
}

func (k *Keeper[T]) attend(ctx context.Context, key types.NamespacedName) {
	e := k.snapshot(key)
	if !e.unsure && k.inOrder(e.seen, e.want) {
		k.record(key, e, nil)
		return
	}
	if wait := pause - time.Since(e.tried); wait > 0 {
		k.queue.AddAfter(key, wait)
		return
	}
	bounded, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := k.write(bounded, key, e)
	if e.tried = time.Now(); ctx.Err() == nil {
		k.record(key, e, err)
		k.lookAgain(key, err)
	}
}

func (k *Keeper[T]) lookAgain(key types.NamespacedName, err error) {
	switch {
	case err == nil:
		k.queue.AddAfter(key, echoTime)
	case isOutage(err):
		k.queue.AddAfter(key, outagePause)
	default:
		k.queue.AddRateLimited(key)
	}
}

// isOutage is for errors that say nothing of the object. The watches log them.
func isOutage(err error) bool {
	_, unanswered := errors.AsType[*url.Error](err)
	return unanswered
}

func (k *Keeper[T]) snapshot(key types.NamespacedName) entry[T] {
	k.mu.Lock()
	defer k.mu.Unlock()
	if e := k.entries[key]; e != nil {
		return *e
	}
	return entry[T]{}
}

// record notes how a try went, given the entry as it was when the try began.
func (k *Keeper[T]) record(key types.NamespacedName, before entry[T], err error) {
	if err == nil {
		k.queue.Forget(key)
	}
	if errors.Is(err, errNotYet) || isOutage(err) {
		k.update(key, before, before.failure, false)
		return
	}
	if err != nil {
		err = fmt.Errorf("cannot write %s %s: %w", k.kind.Name, key.Name, err)
	}
	switch {
	case sameCause(err, before.failure):
	case err != nil:
		k.options.Log.Warn("cannot write an object, and will keep trying", "kind", k.kind.Name, "object", key, "cause", errors.Unwrap(err))
	default:
		k.options.Log.Info("object is in order again", "kind", k.kind.Name, "object", key)
	}
	k.update(key, before, err, err == nil)
}

func (k *Keeper[T]) update(key types.NamespacedName, before entry[T], failure error, done bool) {
	k.mu.Lock()
	e, isNews := k.entries[key], false
	if e != nil {
		isNews, e.failure = !sameCause(failure, e.failure), failure
		if e.revision == before.revision {
			isNews = isNews || k.kind.Awaited && e.unsure && done
			e.tried, e.unsure = before.tried, e.unsure && !done
		}
		if isNews {
			k.news = append(k.news, e.owner)
		}
		if isNil(e.want) && isNil(e.seen) && !e.unsure {
			delete(k.entries, key)
		}
	}
	k.mu.Unlock()
	if isNews {
		k.options.Wake()
	}
}

func sameCause(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) }

func isNil[T Object](object T) bool { return object == *new(T) }
