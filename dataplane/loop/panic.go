package loop

import "runtime/debug"

// Abandoner is a Watcher, Task or Expirer that stands for something which can be given
// up. The loop calls Abandon after a panic in its work, so that may be half done.
type Abandoner interface {
	Abandon()
}

// Guard runs f, and abandons culprit if f panics. The loop guards all that it calls. Use
// this where its blame would miss, or where others wait behind the one that may fail.
func (l *Loop) Guard(culprit any, f func()) {
	defer func() {
		if value := recover(); value != nil {
			l.salvage(value, culprit)
		}
	}()
	f()
}

// runAll guards a whole batch with one deferred call, and goes on after an item that panics.
func runAll[T any](l *Loop, items []T, run func(T), blame func(T) any) {
	for next := 0; next < len(items); next++ {
		func() {
			defer func() {
				if value := recover(); value != nil {
					l.salvage(value, blame(items[next]))
				}
			}()
			for ; next < len(items); next++ {
				run(items[next])
			}
		}()
	}
}

func itself[T any](item T) any { return item }

// salvage must be called by the deferred function, which still has the panic's stack.
func (l *Loop) salvage(value, culprit any) {
	l.report(value)
	// What is free may have been freed by work that still refers to it, and the same
	// goes for what is freed from here on.
	l.ForgetRecycled()
	defer l.ForgetRecycled()
	torn := l.editing
	if l.editing = nil; torn != nil && torn.sever() {
		defer l.Guard(nil, torn.owner.Closed) // last, or it might have the culprit try again elsewhere
	}
	if abandoner, ok := culprit.(Abandoner); ok {
		l.Guard(nil, abandoner.Abandon)
	}
}

func (l *Loop) report(value any) {
	if l.options.Panicked == nil {
		panic(value)
	}
	l.options.Panicked(value, debug.Stack)
}

// ForgetRecycled leaves all that awaits reuse on this loop to the collector.
func (l *Loop) ForgetRecycled() {
	if l.Buffers.free = [sizeClasses][][]byte{}; l.OnForget != nil {
		l.OnForget()
	}
}

// BeginEdit starts a change that would leave the connection out of step with its peer
// if it stopped halfway. A panic before EndEdit closes it, whoever's work that was.
func (c *Conn) BeginEdit() { c.loop.editing = c }

// EndEdit follows BeginEdit.
func (c *Conn) EndEdit() { c.loop.editing = nil }

// Abandon implements Abandoner.
func (c *Conn) Abandon() {
	c.abandoned = true
	c.Abort()
}

// Abandoned reports that a panic has closed the connection, so that what its owner has
// read may have been passed on in part, or twice.
func (c *Conn) Abandoned() bool { return c.abandoned }

func (w *wakeUp) Abandon()    { (*Conn)(w).Abandon() }
func (t *connTimer) Abandon() { (*Conn)(t).Abandon() }
