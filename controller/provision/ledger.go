package provision

import "net/netip"

// lot is what only one Gateway can have: a pool address or a target port.
type lot struct {
	ip   netip.Addr
	port int32
}

// ledger says who has which lots. A Gateway's claims are its grants and whatever else
// its Placement may still hold on the API server, where nodes would act on it.
type ledger struct {
	grants, claims relation[name, lot]
}

func newLedger() ledger { return ledger{newRelation[name, lot](), newRelation[name, lot]()} }

// mayKeep is for a lot that the Gateway had. It fails only if Placements overlap.
func (l ledger) mayKeep(gateway name, wanted lot) bool {
	return !l.grants.has(wanted) || l.grants.subjects[wanted].Has(gateway)
}

func (l ledger) mayTake(gateway name, wanted lot) bool {
	claimants := l.claims.subjects[wanted]
	return len(claimants) == 0 || len(claimants) == 1 && claimants.Has(gateway)
}

// grant replaces a Gateway's grants. It frees nothing.
func (l ledger) grant(gateway name, lots []lot) {
	l.grants.set(gateway, lots...)
	l.claim(gateway, lots)
}

func (l ledger) claim(gateway name, lots []lot) {
	l.claims.set(gateway, append(l.claims.items[gateway].UnsortedList(), lots...)...)
}

// confirm is told all that a Placement holds beyond its grants, and gives the lots
// whose claimants have changed.
func (l ledger) confirm(gateway name, recorded []lot) []lot {
	return l.claims.set(gateway, append(l.grants.items[gateway].UnsortedList(), recorded...)...)
}
