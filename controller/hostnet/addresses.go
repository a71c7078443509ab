// Package hostnet makes pool addresses local to a node, behind the fence.
//
// An address inside the subnet of one of the node's interfaces is on-link: one
// elected node has it, for a few seconds at a time, and announces it. Any other
// is routed, and stays local on every node. Every node fences both kinds.
package hostnet

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/controller/hostnet/election"
	"sluice.dev/sluice/controller/wake"
)

// Options configures [Open].
type Options struct {
	NodeName, Namespace, PinDir string
	// Leases must not be throttled below one request a second for each on-link address.
	Leases coordinationv1client.LeasesGetter
	// Changed is called when Refused, Elsewhere or Held has changed, never from within
	// Sync. It must not block, and may be nil.
	Changed func()
	Log     *slog.Logger
}

// Addresses keeps the node's pool addresses. Its methods are safe for concurrent use.
type Addresses struct {
	log      *slog.Logger
	fence    *bpf.Fence
	election *election.Election
	outcome  atomic.Pointer[outcome]

	reconcileDue, reportDue wake.Signal
	start                   func() // the background work, once
	stop                    context.CancelFunc
	running                 sync.WaitGroup

	mu               sync.Mutex          // held for a whole reconciliation
	wanted           map[netip.Addr]bool // nil until the first Sync
	retired          map[netip.Addr]bool // no longer wanted, and perhaps not yet removed
	wasOnLink        map[netip.Addr]bool
	herald           *herald
	reconciled       time.Time // the last time without a failure
	failure          string    // the last one logged
	resigned, closed bool
}

// outcome is the immutable result of a reconciliation.
type outcome struct {
	accepted  map[netip.Addr]bool
	refused   map[netip.Addr]error
	held      []netip.Addr
	elsewhere map[netip.Addr]bool
}

// Open checks that the fence can be used. It changes nothing until the first Sync.
func Open(options Options) (*Addresses, error) {
	if options.NodeName == "" || options.Namespace == "" || options.Leases == nil {
		return nil, errors.New("pool addresses need the node's name, a namespace and a client for Leases")
	}
	fence, err := bpf.OpenFence(options.PinDir)
	if err != nil {
		return nil, err
	}
	a := &Addresses{
		log: cmp.Or(options.Log, slog.Default()), fence: fence,
		reconcileDue: wake.New(), reportDue: wake.New(),
		retired: map[netip.Addr]bool{}, wasOnLink: map[netip.Addr]bool{},
	}
	a.outcome.Store(&outcome{})
	a.election = election.New(options.Leases.Leases(options.Namespace), options.NodeName, a.reconcileDue.Raise, a.log)
	a.herald = newHerald(a.election, a.log)
	ctx, stop := context.WithCancel(context.Background())
	a.stop, a.start = stop, sync.OnceFunc(func() {
		a.running.Go(func() { a.election.Run(ctx) })
		a.running.Go(func() { a.maintain(ctx, options.Changed) })
	})
	return a, nil
}

// Sync fences the wanted addresses and then makes them local, and removes any
// others of ours. An on-link address follows once the node is elected: Sync never
// waits for the API server. Repeating the last call costs no system call.
func (a *Addresses) Sync(wanted []netip.Addr) {
	a.mu.Lock()
	defer a.mu.Unlock()
	set := map[netip.Addr]bool{}
	for _, address := range wanted {
		set[address] = true
	}
	if a.closed || a.wanted != nil && maps.Equal(set, a.wanted) {
		return
	}
	for address := range a.wanted {
		if !set[address] {
			a.retired[address] = true
			delete(a.wasOnLink, address)
		}
	}
	a.wanted = set
	a.reconcile()
	a.start()
}

// Refused says why each wanted address that the node cannot take is refused. An
// on-link address that another node holds is not among them.
func (a *Addresses) Refused() map[netip.Addr]error {
	return maps.Clone(a.outcome.Load().refused)
}

// Elsewhere has the accepted on-link addresses that this node is not the holder of.
func (a *Addresses) Elsewhere() map[netip.Addr]bool {
	return maps.Clone(a.outcome.Load().elsewhere)
}

// Held lists, in order, what is fenced or local here. It is empty before the first Sync.
func (a *Addresses) Held() []netip.Addr {
	return slices.Clone(a.outcome.Load().held)
}

// Resign stops renewing and acquiring Leases. Each on-link address is kept until
// another node is seen to hold it, and what a successor adds is left alone.
func (a *Addresses) Resign() {
	a.election.Resign()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.resigned = true
}

// Close leaves the addresses and the fence in place. On-link addresses expire
// unless another process refreshes them.
func (a *Addresses) Close() {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.stop()
	a.running.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.herald.close()
	a.fence.Close()
}
