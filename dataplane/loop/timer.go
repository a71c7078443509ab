package loop

import (
	"container/heap"
	"time"
)

// Expirer is called when its Timer runs out.
type Expirer interface {
	Expire()
}

// Timer is a deadline that is cheap to move later or to clear, as every request
// does both: it keeps its place in the heap, and is put right when that comes up.
type Timer struct {
	loop     *Loop
	target   Expirer
	deadline time.Duration // zero if cleared
	queuedAt time.Duration // the heap's key, never after a set deadline
	position int           // in the heap, from 1; zero if absent
}

// Init binds the timer. It must then stay at the same address.
func (t *Timer) Init(l *Loop, target Expirer) { t.loop, t.target = l, target }

// After sets the timer to run out after d.
func (t *Timer) After(d time.Duration) { t.At(t.loop.now + d) }

// At sets the timer to a time on the loop's clock, or clears it if that is zero.
func (t *Timer) At(deadline time.Duration) {
	t.deadline = deadline
	if deadline != 0 && (t.position == 0 || deadline < t.queuedAt) {
		t.requeue()
	}
}

func (t *Timer) requeue() {
	t.queuedAt = t.deadline
	if t.position == 0 {
		heap.Push(&t.loop.timers, t)
	} else {
		heap.Fix(&t.loop.timers, t.position-1)
	}
}

// Clear keeps the timer from firing.
func (t *Timer) Clear() { t.deadline = 0 }

// Release clears the timer and lets its owner be collected.
func (t *Timer) Release() {
	t.deadline = 0
	if t.position != 0 {
		heap.Remove(&t.loop.timers, t.position-1)
	}
}

func (l *Loop) fireTimers() {
	for len(l.timers) > 0 && l.timers[0].queuedAt <= l.now {
		t := l.timers[0]
		if t.deadline > l.now {
			t.requeue()
			continue
		}
		due := t.deadline != 0
		t.Release()
		if due {
			l.Guard(t.target, t.target.Expire)
		}
	}
}

type timerHeap []*Timer

// until is how long the loop may wait.
func (h timerHeap) until(now time.Duration) time.Duration {
	const longest = time.Hour
	if len(h) == 0 {
		return longest
	}
	return min(max(h[0].queuedAt-now, 0), longest)
}

func (h timerHeap) Len() int           { return len(h) }
func (h timerHeap) Less(i, j int) bool { return h[i].queuedAt < h[j].queuedAt }

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i+1, j+1
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	*h = append(*h, t)
	t.position = len(*h)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	t.position = 0
	return t
}
