package dataplane

import (
	"context"
	"fmt"
	"time"

	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
)

// retireAgain is how often a retired engine asks its clients to reconnect. Those that
// a load balancer sends straight back pay for one connection in this time.
const retireAgain = 3 * time.Second

// Retire turns Ready false and asks clients to reconnect, while the engine goes on
// accepting, serving and applying snapshots until Shutdown.
func (e *Engine) Retire() {
	if !e.retired.Swap(true) {
		for _, w := range e.workers {
			w.loop.Post(w.retirement.Expire)
		}
	}
}

// retirement keeps asking one loop's clients to reconnect.
type retirement struct {
	worker *worker
	timer  loop.Timer
}

// Expire implements loop.Expirer.
func (r *retirement) Expire() {
	r.worker.loop.EachConn(func(c *loop.Conn) {
		if client, ok := c.Owner().(interface{ Retire() }); ok {
			client.Retire()
		}
	})
	r.timer.After(retireAgain)
}

// DismissPredecessors tells the processes that this one has taken over from to
// drain and exit, unless it is on its own way out. Call it after Apply.
func (e *Engine) DismissPredecessors() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.Ready() {
		e.ports.DismissPredecessors()
	}
}

func (e *Engine) dismissed() {
	e.log.Info("another process has taken over")
	if e.options.Dismissed != nil {
		go e.options.Dismissed() // Shutdown waits for our caller
	}
}

// Shutdown stops listening and lets requests finish until ctx ends. It then cuts
// those that are left, and says how many. Later calls do nothing.
func (e *Engine) Shutdown(ctx context.Context) error {
	if !e.stopApplying() {
		return nil
	}
	defer e.stop()
	grace, cancel := context.WithTimeout(ctx, link.DrainGrace)
	defer cancel()
	e.ports.Close(grace, func() {
		for _, w := range e.workers {
			w.loop.Post(w.drain)
		}
	})
	return e.awaitConnections(ctx)
}

// stopApplying leaves the ports to its caller, if it is the first.
func (e *Engine) stopApplying() bool {
	e.retired.Store(true)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.recheck != nil {
		e.recheck.Stop()
	}
	first := !e.stopped
	e.stopped = true
	return first
}

func (e *Engine) awaitConnections(ctx context.Context) error {
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for e.connections.Load() > 0 {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return fmt.Errorf("cut %d connections that were still open: %w", e.connections.Load(), ctx.Err())
		}
	}
	return nil
}

func (e *Engine) stop() {
	for _, w := range e.workers {
		w.loop.Stop()
	}
	e.running.Wait()
	for _, w := range e.workers {
		w.FlushLog()
	}
	e.shared.Metrics.Stop()
	e.kernel.close()
}
