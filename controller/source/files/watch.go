package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// A burst of events is over after settle without one, or after maxSettle.
	settle    = 50 * time.Millisecond
	maxSettle = 500 * time.Millisecond
	maxLinks  = 40 // as in the kernel
)

// watcher notices the next change to what some paths mean. It watches every
// folder on the way to each file, so it sees any link or folder replaced. Each
// scan gets a new one, made first, which leaves no stale watch and no gap.
type watcher struct {
	notify  *fsnotify.Watcher
	watched map[string]bool
	// steps are the paths on the way to a file, and folders the listed ones.
	// Neither has symbolic links before the last element.
	steps, folders map[string]bool
	err            error
}

func watch(roots []string) *watcher {
	w := &watcher{watched: map[string]bool{}, steps: map[string]bool{}, folders: map[string]bool{}}
	if w.notify, w.err = fsnotify.NewWatcher(); w.err != nil {
		return w
	}
	workingFolder, _ := syscall.Getwd() // unlike os.Getwd, free of links
	for _, root := range roots {
		if root != stdin {
			w.followRoot(workingFolder, root)
		}
	}
	return w
}

func (w *watcher) followRoot(from, root string) {
	target := w.follow(from, root)
	if info, err := os.Stat(target); err != nil || !info.IsDir() {
		return
	}
	w.folders[target] = true
	w.add(target)
	entries, _ := os.ReadDir(target) // the scan reports a failure
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 && isManifestName(entry.Name()) {
			w.follow(target, entry.Name())
		}
	}
}

// follow resolves a path as the kernel does, watching each folder before it
// looks inside.
func (w *watcher) follow(at, path string) string {
	for links := 0; path != "" && links <= maxLinks; {
		if filepath.IsAbs(path) {
			at = "/"
		}
		name, rest, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
		step := filepath.Join(at, name)
		w.add(filepath.Dir(step))
		w.steps[step] = true
		if target, err := os.Readlink(step); err == nil {
			path = within(target, rest)
			links++
		} else {
			at, path = step, strings.TrimLeft(rest, "/")
		}
	}
	return at
}

func (w *watcher) add(folder string) {
	if w.watched[folder] {
		return
	}
	w.watched[folder] = true
	// A missing folder's parent is watched, and polling covers a forbidden one.
	if err := w.notify.Add(folder); errors.Is(err, syscall.ENOSPC) {
		w.err = fmt.Errorf("%s: fs.inotify.max_user_watches is used up", folder)
	}
}

func (w *watcher) concerns(path string) bool {
	path = filepath.Clean(path)
	return w.steps[path] || w.folders[filepath.Dir(path)] && isManifestName(filepath.Base(path))
}

// wait returns true after a change or the limit, and false when ctx ends.
func (w *watcher) wait(ctx context.Context, limit time.Duration) bool {
	var events <-chan fsnotify.Event
	var overflows <-chan error
	if w.notify != nil {
		events, overflows = w.notify.Events, w.notify.Errors
	}
	quiet, deadline := time.NewTimer(limit), time.Now().Add(limit)
	for {
		select {
		case <-ctx.Done():
			return false
		case <-quiet.C:
			return true
		case <-overflows:
		case event := <-events:
			if !w.concerns(event.Name) {
				continue
			}
		}
		if time.Until(deadline) > maxSettle {
			deadline = time.Now().Add(maxSettle)
		}
		quiet.Reset(min(settle, time.Until(deadline)))
	}
}

func (w *watcher) close() {
	if w.notify != nil {
		w.notify.Close()
	}
}
