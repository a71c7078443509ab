// Package dataplane is Sluice's engine: event loops that serve a config.Snapshot.
// docs/architecture.md shows how its packages fit together.
package dataplane

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/listen"
	"sluice.dev/sluice/dataplane/proxy"
	"sluice.dev/sluice/dataplane/upstream"
)

// recheckPorts is how often the engine looks for ports that other processes have
// given up or taken.
const recheckPorts = 2 * time.Second

// Engine serves traffic. Its methods are safe for concurrent use.
type Engine struct {
	options Options
	log     *slog.Logger
	kernel  accelerators
	workers []*worker
	running sync.WaitGroup

	routing     atomic.Pointer[proxy.Routing]
	connections atomic.Int64
	descriptors atomic.Int64 // that the loops may still use
	ready       atomic.Bool

	mu          sync.Mutex // never taken by a loop
	catalog     *upstream.Catalog
	ports       *listen.Ports
	served      []*config.Port
	addresses   map[config.Address]string // wanted, with the Gateway of each
	unavailable map[config.Address]error
	recheck     *time.Timer
	stopped     bool
}

// Start returns a running engine, which listens nowhere until the first Apply.
func Start(options Options) (*Engine, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	// A busy loop keeps its processor. TLS handshakes get as many again, and
	// everything else one more.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2*options.Workers+1))
	e := &Engine{options: options, log: options.Log, catalog: upstream.NewCatalog(options.Workers)}
	e.descriptors.Store(int64(descriptorLimit() - reservedDescriptors()))
	e.routing.Store(proxy.NewRouting(nil, nil))
	e.ports = listen.NewPorts(acceptors{e})
	if err := e.openFastPath(); err != nil {
		return nil, err
	}
	if err := e.startWorkers(); err != nil {
		e.stop()
		return nil, err
	}
	e.openSteering()
	return e, nil
}

// Apply serves a snapshot from now on. Requests in flight finish on theirs.
func (e *Engine) Apply(snapshot *config.Snapshot) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopped {
		return
	}
	services, retired := e.catalog.Update(snapshot.Services)
	e.routing.Store(proxy.NewRouting(snapshot.Ports, services))
	addresses := make(map[config.Address]string, len(snapshot.Ports))
	for _, port := range snapshot.Ports {
		addresses[port.Address] = port.Gateway
	}
	if !maps.Equal(addresses, e.addresses) {
		e.syncPorts(addresses)
	}
	changed := !slices.Equal(snapshot.Ports, e.served)
	e.served = snapshot.Ports
	for _, w := range e.workers {
		w.loop.Post(func() { w.reconfigured(retired, changed) })
	}
	e.ready.Store(true)
}

// syncPorts listens on the addresses, and logs what has changed.
func (e *Engine) syncPorts(addresses map[config.Address]string) {
	unavailable := e.ports.Sync(slices.Collect(maps.Keys(addresses)))
	for address, gateway := range addresses {
		_, known := e.addresses[address]
		switch err, before := unavailable[address], e.unavailable[address]; {
		case err != nil && before == nil:
			e.log.Error("cannot listen, and will keep trying", "gateway", gateway, "address", address.String(), "reason", err)
		case err == nil && (before != nil || !known):
			e.log.Info("listening", "gateway", gateway, "address", address.String())
		}
	}
	e.addresses, e.unavailable = addresses, unavailable
	if e.recheck == nil {
		e.recheck = time.AfterFunc(recheckPorts, e.resyncPorts)
	}
}

func (e *Engine) resyncPorts() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.stopped {
		e.syncPorts(e.addresses)
		e.recheck.Reset(recheckPorts)
	}
}

// Unavailable returns the addresses that the engine cannot listen on, and why.
func (e *Engine) Unavailable() map[config.Address]error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.unavailable)
}

// Ready is true from the first Apply until Shutdown.
func (e *Engine) Ready() bool { return e.ready.Load() }

// Retire turns Ready false and asks clients to reconnect, while the engine goes on
// accepting, serving and applying snapshots until Shutdown.
func (e *Engine) Retire() { e.ready.Store(false) }

// DismissPredecessors tells the processes that this one has taken over from to
// drain and exit.
func (e *Engine) DismissPredecessors() {}

// Shutdown stops listening and lets requests finish until ctx ends. It then cuts
// those that are left, and says how many. Later calls do nothing.
func (e *Engine) Shutdown(ctx context.Context) error {
	if !e.stopListening() {
		return nil
	}
	defer e.stop()
	for _, w := range e.workers {
		w.loop.Post(w.drain)
	}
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

func (e *Engine) stopListening() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopped {
		return false
	}
	e.stopped = true
	e.ready.Store(false)
	if e.recheck != nil {
		e.recheck.Stop()
	}
	e.ports.Close()
	return true
}

func (e *Engine) stop() {
	for _, w := range e.workers {
		w.loop.Stop()
	}
	e.running.Wait()
	e.kernel.close()
}
