// Package dataplane is Sluice's engine: event loops that serve a config.Snapshot.
// docs/architecture.md shows how its packages fit together.
package dataplane

import (
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/listen"
	"sluice.dev/sluice/dataplane/memory"
	"sluice.dev/sluice/dataplane/proxy"
	"sluice.dev/sluice/dataplane/upstream"
)

// recheckInterval is how often the engine looks for ports that other processes have
// given up or taken.
const recheckInterval = 2 * time.Second

// Engine serves traffic. Its methods are safe for concurrent use.
type Engine struct {
	options Options
	log     *slog.Logger
	kernel  accelerators
	workers []*worker
	running sync.WaitGroup
	budget  *memory.Budget
	panics  panics
	shared  proxy.Shared

	routing     atomic.Pointer[proxy.Routing]
	view        atomic.Pointer[View]
	connections atomic.Int64
	descriptors atomic.Int64 // that the loops may still use
	applied     atomic.Bool
	retired     atomic.Bool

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
	e := &Engine{options: options, log: options.Log, catalog: upstream.NewCatalog(options.Workers), panics: newPanics()}
	e.shared.AccessLog = options.AccessLog
	e.view.Store(&View{Snapshot: &config.Snapshot{}})
	e.descriptors.Store(int64(descriptorLimit() - reservedDescriptors()))
	e.routing.Store(proxy.NewRouting(nil, upstream.Services{}))
	e.ports = listen.NewPorts(listen.Options{
		Acceptor: acceptors{e}, DedicatedIPs: options.DedicatedIPs, Replace: options.Replace, Dismissed: sync.OnceFunc(e.dismissed), Log: e.log,
	})
	if err := e.openFastPath(); err != nil {
		return nil, err
	}
	err := e.startWorkers()
	if err == nil {
		err = e.openSteering()
	}
	if err != nil {
		e.stop()
		return nil, err
	}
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
	e.shared.Metrics.Follow(snapshot)
	e.view.Store(&View{snapshot, services})
	e.routing.Store(proxy.NewRouting(snapshot.Ports, services))
	addresses := make(map[config.Address]string, len(snapshot.Ports))
	for _, port := range snapshot.Ports {
		addresses[port.Address] = port.Gateway
	}
	if !e.applied.Load() || !maps.Equal(addresses, e.addresses) {
		e.syncPorts(addresses)
	}
	changed := !slices.Equal(snapshot.Ports, e.served)
	e.served = snapshot.Ports
	for _, w := range e.workers {
		w.loop.Post(func() { w.reconfigured(retired, changed) })
	}
	e.applied.Store(true)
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
		e.recheck = time.AfterFunc(recheckInterval, e.recheckPorts)
	}
}

func (e *Engine) recheckPorts() {
	if e.resyncPorts() && e.options.PortsChanged != nil {
		e.options.PortsChanged()
	}
}

// resyncPorts reports whether Unavailable has changed.
func (e *Engine) resyncPorts() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopped {
		return false
	}
	before := e.unavailable
	e.syncPorts(e.addresses)
	e.recheck.Reset(recheckInterval)
	return !maps.EqualFunc(before, e.unavailable, func(a, b error) bool { return a.Error() == b.Error() })
}

// Unavailable returns the addresses that the engine cannot listen on, and why.
func (e *Engine) Unavailable() map[config.Address]error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.unavailable)
}

// Ready is true from the first Apply until Retire or Shutdown.
func (e *Engine) Ready() bool { return e.applied.Load() && !e.retired.Load() }
