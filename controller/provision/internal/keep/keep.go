// Package keep makes the API server's objects of one kind match those that are wanted.
//
// The watch only says which objects to look at. A writer reads an object afresh and
// patches that very version, so it never acts on a stale view, and never takes over
// an object that someone else has just made.
package keep

import (
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Object is a pointer to an API object.
type Object interface {
	comparable
	client.Object
}

// Kind is what differs between kinds. Writers call its functions concurrently.
type Kind[T Object] struct {
	Name    string
	Writers int
	// Awaited asks for News when an object stops being Unsure.
	Awaited bool
	New     func() T
	// Merge sets the fields that we own, and leaves the others. It must not change want.
	Merge func(into, want T)
	// Ours, if set, tells the objects that may be changed or deleted from the rest.
	Ours func(T) bool
	// Reclaim, if set, reports whether an object that is not Ours was once made for want.
	Reclaim func(have, want T) bool
	// Replace, if set, reports whether want differs in a field that cannot be changed.
	Replace func(have, want T) bool
}

// Options is what Keepers of all kinds share.
type Options struct {
	Client client.Client
	// Wake is called, on a writer's goroutine, when News has something.
	Wake func()
	Log  *slog.Logger
}

// Keeper has its own queue and writers, so that no kind waits for another. No method
// but Run waits for the API server.
type Keeper[T Object] struct {
	kind    Kind[T]
	options Options
	queue   workqueue.TypedRateLimitingInterface[types.NamespacedName]

	mu      sync.Mutex
	entries map[types.NamespacedName]*entry[T]
	owned   map[types.NamespacedName][]types.NamespacedName // by owner
	changed []types.NamespacedName                          // since the last Flush
	news    []types.NamespacedName                          // owners
}

type entry[T Object] struct {
	want, seen T   // either may be nil
	revision   int // of want
	owner      types.NamespacedName
	// uid is of the object last seen to be ours, which stays so if its labels are removed.
	uid types.UID
	// unsure says that an earlier want may have been written, whatever the watch shows.
	unsure  bool
	tried   time.Time // for the present want
	failure error
}

// New gives a Keeper that writes nothing until Flush and Run have been called.
func New[T Object](kind Kind[T], options Options) *Keeper[T] {
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](pause, longestBackOff)
	return &Keeper[T]{
		kind: kind, options: options, queue: workqueue.NewTypedRateLimitingQueue(backOff),
		entries: map[types.NamespacedName]*entry[T]{}, owned: map[types.NamespacedName][]types.NamespacedName{},
	}
}

// See takes an event of the watch. An object of ours that nobody wants will be deleted.
func (k *Keeper[T]) See(object T, deleted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	if k.entries[key] == nil && !k.isOurs(object, "") {
		return
	}
	e := k.change(key)
	if e.seen = *new(T); !deleted && k.isOurs(object, e.uid) {
		e.seen, e.uid = object, object.GetUID()
	}
}

// Keep replaces the objects that are wanted for owner. Nobody may change them afterwards.
func (k *Keeper[T]) Keep(owner types.NamespacedName, objects ...T) {
	k.mu.Lock()
	defer k.mu.Unlock()
	keys := make([]types.NamespacedName, len(objects))
	for i, object := range objects {
		keys[i] = client.ObjectKeyFromObject(object)
		k.want(keys[i], owner, object)
	}
	for _, key := range k.owned[owner] {
		if !slices.Contains(keys, key) {
			k.want(key, owner, *new(T))
		}
	}
	if k.owned[owner] = keys; len(keys) == 0 {
		delete(k.owned, owner)
	}
}

func (k *Keeper[T]) want(key, owner types.NamespacedName, object T) {
	if e := k.entries[key]; e != nil && reflect.DeepEqual(e.want, object) {
		return
	}
	e := k.change(key)
	e.unsure = e.revision > 0
	e.revision++
	e.want, e.owner, e.tried = object, owner, time.Time{}
}

func (k *Keeper[T]) change(key types.NamespacedName) *entry[T] {
	k.changed = append(k.changed, key)
	if k.entries[key] == nil {
		k.entries[key] = &entry[T]{}
	}
	return k.entries[key]
}

// Flush hands the changes to the writers. Call it when Keep has caught up with See.
func (k *Keeper[T]) Flush() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range k.changed {
		k.queue.Add(key)
	}
	k.changed = nil
}

// Unsure reports whether the API server may hold, unseen, what was wanted earlier.
func (k *Keeper[T]) Unsure(key types.NamespacedName) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.entries[key] != nil && k.entries[key].unsure
}

// Failure says why one of the objects that are wanted for owner cannot be written.
func (k *Keeper[T]) Failure(owner types.NamespacedName) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range k.owned[owner] {
		if err := k.entries[key].failure; err != nil {
			return err
		}
	}
	return nil
}

// News gives the owners whose Failure has changed since the last call, and, for a
// kind that is Awaited, those with an object that is no longer Unsure.
func (k *Keeper[T]) News() []types.NamespacedName {
	k.mu.Lock()
	defer k.mu.Unlock()
	news := k.news
	k.news = nil
	return news
}

func (k *Keeper[T]) isOurs(object T, known types.UID) bool {
	return k.kind.Ours == nil || k.kind.Ours(object) || known != "" && object.GetUID() == known
}
