package cluster

import (
	"context"
	"sync"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/wake"
)

// A backlog holds the latest undelivered change to each object. Every mirror
// adds to it, so a busy consumer never blocks a watch.
type backlog struct {
	changed wake.Signal

	mu      sync.Mutex
	entries map[objects.Key]entry
}

type entry struct {
	objects.Change
	unseen bool // the consumer does not hold the object
}

func newBacklog() *backlog {
	return &backlog{changed: wake.New(), entries: map[objects.Key]entry{}}
}

func (b *backlog) put(latest entry) {
	key := objects.KeyOf(latest.Object)
	b.mu.Lock()
	defer b.mu.Unlock()
	if earlier, ok := b.entries[key]; ok {
		latest.unseen = earlier.unseen
	}
	if latest.unseen && latest.Deleted {
		delete(b.entries, key)
		return
	}
	b.entries[key] = latest
	b.changed.Raise()
}

func (b *backlog) take() []objects.Change {
	b.mu.Lock()
	entries := b.entries
	b.entries = map[objects.Key]entry{}
	b.mu.Unlock()

	batch := make([]objects.Change, 0, len(entries))
	for _, entry := range entries {
		batch = append(batch, entry.Change)
	}
	return batch
}

// drain delivers batches until ctx ends. Only the first may be empty.
func (b *backlog) drain(ctx context.Context, deliver func([]objects.Change)) {
	for first := true; ctx.Err() == nil; first = false {
		if batch := b.take(); first || len(batch) > 0 {
			deliver(batch)
		}
		select {
		case <-b.changed:
		case <-ctx.Done():
		}
	}
}
