package hostnet

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"time"
)

const reconcileEvery = lifetime / 3

func (a *Addresses) maintain(ctx context.Context, changed func()) {
	reconcile, announce := time.NewTicker(reconcileEvery), time.NewTicker(burstInterval/2)
	defer reconcile.Stop()
	defer announce.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-reconcile.C:
			a.locked(a.reconcile)
		case <-a.reconcileDue:
			a.locked(a.reconcile)
		case <-announce.C:
			a.locked(a.herald.announceDue)
		case <-a.reportDue:
			if changed != nil {
				changed()
			}
		}
	}
}

func (a *Addresses) locked(work func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	work()
}

// reconcile brings the host in line with what is wanted, and publishes the outcome.
func (a *Addresses) reconcile() {
	p := newPass(a)
	err := a.fence.Edit(p.run)
	if p.finished {
		a.reconciled = time.Now()
		a.herald.keepOnly(p.onLink, p.holding)
		a.election.Want(p.eligible)
		a.publish(&p.result)
	} else {
		a.fail(err)
	}
	a.logFailure(errors.Join(err, p.leftovers))
}

// fail refuses only new addresses: the others stand as they were. The node leaves
// the elections once its addresses have had time to expire.
func (a *Addresses) fail(err error) {
	last := a.outcome.Load()
	next := &outcome{accepted: map[netip.Addr]bool{}, refused: map[netip.Addr]error{}, held: last.held, elsewhere: last.elsewhere}
	ineligible := map[netip.Addr]bool{}
	for address := range a.wanted {
		ineligible[address] = false
		if last.accepted[address] {
			next.accepted[address] = true
		} else {
			next.refused[address] = cmp.Or(last.refused[address], err)
		}
	}
	if time.Since(a.reconciled) > lifetime {
		a.election.Want(ineligible)
	}
	a.publish(next)
}

func (a *Addresses) publish(next *outcome) {
	last := a.outcome.Swap(next)
	changed := len(last.refused) != len(next.refused) || !slices.Equal(last.held, next.held) || !maps.Equal(last.elsewhere, next.elsewhere)
	for address, err := range next.refused {
		if before := last.refused[address]; before == nil || before.Error() != err.Error() {
			changed = true
			a.log.Warn("pool address refused", "address", address, "cause", err)
		}
	}
	if changed {
		a.reportDue.Raise()
	}
}

func (a *Addresses) logFailure(err error) {
	if err == nil {
		a.failure = ""
	} else if err.Error() != a.failure {
		a.failure = err.Error()
		a.log.Error("cannot keep the pool addresses", "error", err)
	}
}
