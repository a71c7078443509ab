package load

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Run is a load in progress.
type Run struct {
	stop    context.CancelFunc
	clients sync.WaitGroup
	// IDs count up from a random one, so that several runs can share a ledger.
	firstID               uint64
	sent                  atomic.Uint64
	connections, repeated atomic.Int64

	mu       sync.Mutex
	outcomes []Outcome
}

// Start sends the flows until Stop. The seed decides each client's sizes and waits.
func Start(seed uint64, flows ...Flow) *Run {
	ctx, stop := context.WithCancel(context.Background())
	r := &Run{stop: stop, firstID: rand.Uint64() >> 1}
	for i, flow := range flows {
		f := flow.withDefaults()
		for j := range f.Clients {
			c := &client{Flow: f, run: r, random: rand.New(rand.NewPCG(seed, uint64(i<<32|j)))}
			r.clients.Go(func() { c.repeat(ctx) })
		}
	}
	return r
}

// Stop lets the requests in flight end, and closes the connections. It can be repeated.
func (r *Run) Stop() Result {
	r.stop()
	r.clients.Wait()
	return r.SoFar()
}

// SoFar gives the requests that have ended.
func (r *Run) SoFar() Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Result{slices.Clip(r.outcomes), int(r.connections.Load()), int(r.repeated.Load())}
}

func (r *Run) record(o Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o.Ended = time.Now()
	r.outcomes = append(r.outcomes, o)
}
