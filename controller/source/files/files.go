// Package files reads Kubernetes manifests from files and folders, and follows
// their changes. docs/files.md describes the behaviour.
package files

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/controller/objects"
)

// Load reads files and folders once, and "-" as standard input. It returns
// their objects by kind, namespace and name, or else a line for each fault.
func Load(paths []string) ([]objects.Object, error) {
	loaded, _, err := LoadWithWarnings(paths)
	return loaded, err
}

// LoadWithWarnings also gives a line for each manifest that Sluice ignores though it
// seems to be about the same traffic.
func LoadWithWarnings(paths []string) (loaded []objects.Object, warnings []string, err error) {
	c := newCatalog(paths)
	changes, err := c.load()
	for _, change := range changes {
		loaded = append(loaded, change.Object)
	}
	return loaded, c.warnings(), err
}

// Parse is Load for one file's bytes, in their own order. Errors cite the name.
func Parse(name string, data []byte) ([]objects.Object, error) {
	c := parser{}.file(name, data)
	if err := c.problems.err(); err != nil {
		return nil, err
	}
	var parsed []objects.Object
	for _, d := range c.definitions {
		parsed = append(parsed, d.object)
	}
	return parsed, nil
}

// load makes the first scan, which has no last good state to fall back on.
func (c *catalog) load() ([]objects.Change, error) {
	v := c.scan(time.Now(), 0)
	if err := v.err(); err != nil {
		return nil, err
	}
	return c.commit(v), nil
}

const (
	// pollInterval covers what inotify cannot see, such as a network file system.
	pollInterval   = 10 * time.Second
	writerInterval = 200 * time.Millisecond
)

// Source is the objects.Source for files and folders.
type Source struct {
	log     *slog.Logger
	catalog *catalog
	hold    hold
	poll    time.Duration
	logged  map[string]string // each path's current error
	inError atomic.Int64
	warned  bool // that a folder cannot be watched
}

// New returns a Source for the same paths that Load takes. It can run once.
func New(paths []string, log *slog.Logger) *Source {
	return &Source{log: log, catalog: newCatalog(paths), poll: pollInterval}
}

// InError counts the files, and the paths given, that cannot be loaded as they are.
// Any goroutine may call it.
func (s *Source) InError() int { return int(s.inError.Load()) }

// Run implements objects.Source. A bad file is an error only at the start.
func (s *Source) Run(ctx context.Context, deliver func([]objects.Change)) error {
	w := s.watch()
	defer func() { w.close() }()
	changes, err := s.catalog.load()
	if err != nil {
		return err
	}
	s.log.Info("loaded manifests", "files", len(s.catalog.files), "objects", len(changes))
	deliver(changes)
	for limit := s.poll; w.wait(ctx, limit); {
		w.close()
		w = s.watch()
		if changes, limit = s.reload(time.Now()); len(changes) > 0 {
			s.log.Info("reloaded manifests", "changes", len(changes))
			deliver(changes)
		}
	}
	return nil
}

func (s *Source) watch() *watcher {
	w := watch(s.catalog.roots)
	if w.err != nil && !s.warned {
		s.warned = true
		s.log.Warn("cannot watch for changes, so some will be noticed late", "within", s.poll, "error", w.err)
	}
	return w
}

// reload returns what to deliver now, and how soon to look again at the latest.
func (s *Source) reload(now time.Time) ([]objects.Change, time.Duration) {
	v := s.catalog.scan(now, writerPatience)
	if left := s.hold.remaining(s.catalog.doubts(v), now); left > 0 {
		return nil, left
	}
	s.report(v)
	if v.waiting {
		return s.catalog.commit(v), writerInterval // fsnotify does not report a close
	}
	return s.catalog.commit(v), s.poll
}

// report logs each path's error when it appears, changes and ends.
func (s *Source) report(v *view) {
	current := map[string]string{}
	for path, problems := range v.problems {
		if err := problems.err(); err != nil {
			if current[path] = err.Error(); current[path] != s.logged[path] {
				s.log.Error("keeping the last good manifests", "path", path, "error", current[path])
				if slices.Contains(v.obscure, path) {
					s.log.Warn("changes to routes and policies wait for a file that may have an EdgePolicy whose targets cannot be read", "path", path)
				}
			}
		}
	}
	for path := range s.logged {
		if current[path] == "" {
			s.log.Info("the error in the manifests is gone", "path", path)
		}
	}
	s.logged = current
	s.inError.Store(int64(len(current)))
}
