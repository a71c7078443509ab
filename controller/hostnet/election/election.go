// Package election chooses one node to hold each on-link address, by a Lease.
//
// It does not use client-go's leaderelection, which polls, resigns when the API
// server is away, and takes a Lease that lapsed only because nobody could write.
// No clocks are compared: a Lease's age is how long this node has seen it unchanged.
package election

import (
	"log/slog"
	"net/netip"
	"sync"
	"time"

	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

const (
	// LeaseDuration is how long a Lease must go unrenewed before another node takes it.
	LeaseDuration = 6 * time.Second

	renewEvery   = LeaseDuration / 3
	overdueAfter = LeaseDuration / 2
	// spread is the longest that a node hesitates before a claim.
	spread = 500 * time.Millisecond
)

// Standing is this node's right to an address.
type Standing int

const (
	// Out means that the node must not have the address.
	Out Standing = iota
	// Unsure means that it may keep the address if it has it, but not take it.
	Unsure
	// Presumed means that it held the Lease when it could last renew it.
	Presumed
	// Confirmed means that it holds the Lease, so it may announce the address.
	Confirmed
)

// Election stands for addresses on behalf of a node. Its methods are safe for
// concurrent use, and only Run talks to the API server.
type Election struct {
	leases  coordinationv1client.LeaseInterface
	node    string
	changed func()
	log     *slog.Logger

	mu       sync.Mutex
	seats    map[string]*seat // by the Lease's name
	resigned bool
}

// New returns an election that calls changed, which must neither block nor call
// back, when the node gains or loses an address.
func New(leases coordinationv1client.LeaseInterface, node string, changed func(), log *slog.Logger) *Election {
	return &Election{leases: leases, node: node, changed: changed, log: log, seats: map[string]*seat{}}
}

// Want names every address in use, and whether this node is able to hold it.
// The Leases of all others are deleted once nobody renews them.
func (e *Election) Want(eligible map[netip.Addr]bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.seats {
		s.wanted = false
	}
	for address, able := range eligible {
		s := e.seat(leaseName(address))
		if able && !s.eligible && s.holder == "" {
			s.since = time.Now()
		}
		s.wanted, s.eligible = true, able
	}
}

// Standing says what the node may do with an address.
func (e *Election) Standing(address netip.Addr) Standing {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.seats[leaseName(address)]; s != nil {
		return e.standing(s)
	}
	return Unsure
}

func (e *Election) standing(s *seat) Standing {
	known := s.lease != nil || s.holder != ""
	switch {
	case s.gaveWay, known && s.holder != e.node:
		return Out
	case s.renewed.IsZero(), e.resigned:
		return Unsure
	case time.Since(s.renewed) >= overdueAfter:
		return Presumed
	}
	return Confirmed
}

// Heard reports that another machine announced an address. A node that cannot
// vouch for its Lease gives way, until it sees the Lease written again.
func (e *Election) Heard(address netip.Addr) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.seats[leaseName(address)]
	if s == nil {
		return
	}
	if standing := e.standing(s); standing == Unsure || standing == Presumed {
		s.gaveWay = true
		e.changed()
	}
}

// Resign ends all writing. The Leases are not released, as the next process on
// this node carries on with them.
func (e *Election) Resign() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.resigned = true
}
