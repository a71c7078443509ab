package status

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

const (
	// spacing lies between two writes to an object, so that a burst of routes is
	// counted in a few updates of their Gateway.
	spacing = 200 * time.Millisecond
	// nodesGrace is how long the nodes get to report before a status says that it waits for them.
	nodesGrace = 300 * time.Millisecond

	firstRetry, longestRetry = 20 * time.Millisecond, 20 * time.Second
	// These pace the putting back of a status that somebody else keeps overwriting.
	firstRestore, longestRestore = time.Second, time.Minute
	truce                        = 5 * time.Minute
)

// tracked is what a Writer knows of one generation of one object. It decides when
// to write, and does no I/O.
type tracked struct {
	object objects.Object    // as last watched
	want   *translate.Status // nil until the translator has seen this generation

	last         written   // the last that succeeded
	notBefore    time.Time // of the next write
	waitingSince time.Time // when the status to write began to wait for the nodes
	failures     int       // in a row
	lastError    string
	restores     int // writes in a row that put back the same status
}

type written struct {
	want             *translate.Status
	replaced, result string // resource versions
	at               time.Time
}

// A write is one attempt to replace a status.
type write struct {
	Target
	want           *translate.Status
	stored, merged translate.Status
}

// next gives the write that is due, or else how long to wait for one, or neither.
func (t *tracked) next(now time.Time) (*write, time.Duration) {
	if t.want == nil || t.hasLastWord() {
		return nil, 0
	}
	merged, differs := merge(t.object, *t.want, metav1.NewTime(now).Rfc3339Copy())
	stored, _ := storedIn(t.object)
	if !differs || !beginsWaiting(stored, merged) {
		t.waitingSince = time.Time{}
	} else if t.waitingSince.IsZero() {
		t.waitingSince = now
	}
	if !differs {
		return nil, 0
	}
	if pause := t.pause(now); pause > 0 {
		return nil, pause
	}
	return &write{Target{stored.ID, t.object.GetUID(), t.object.GetResourceVersion()}, t.want, stored, merged}, 0
}

// hasLastWord reports whether another write is pointless: the watch has yet to show
// the last one, or shows what the server made of the same wish, pruned or not.
func (t *tracked) hasLastWord() bool {
	version := t.object.GetResourceVersion()
	if version == t.last.result {
		return t.last.want == t.want
	}
	return version == t.last.replaced
}

func (t *tracked) pause(now time.Time) time.Duration {
	pause := max(t.notBefore.Sub(now), t.waitingSince.Add(nodesGrace).Sub(now))
	if t.restores > 0 && t.last.want == t.want {
		pause = max(pause, t.last.at.Add(doubled(firstRestore, t.restores, longestRestore)).Sub(now))
	}
	return pause
}

func (t *tracked) succeeded(w *write, result string, now time.Time) {
	if t.restores++; t.last.want != w.want || now.Sub(t.last.at) > truce {
		t.restores = 0
	}
	t.last = written{want: w.want, replaced: w.ResourceVersion, result: result, at: now}
	t.notBefore, t.waitingSince, t.failures, t.lastError = now.Add(spacing), time.Time{}, 0, ""
}

// failed gives the pause before the next try.
func (t *tracked) failed(now time.Time) time.Duration {
	t.failures++
	pause := wait.Jitter(doubled(firstRetry, t.failures, longestRetry), 0.5)
	t.notBefore = now.Add(pause)
	return pause
}

func doubled(first time.Duration, count int, longest time.Duration) time.Duration {
	return min(first<<min(count-1, 20), longest)
}
