package access

import "net/netip"

// A client may queue a page's worth of requests while its guard's queue is short, and a
// few even when that is long. A guard always has room for a few.
const (
	fewChecks       = 8
	maxClientChecks = 256
	shortGuardQueue = 512
	maxGuardChecks  = 2048
	maxChecks       = 8192
)

// checkQueue serves guards in turn, and each guard's clients in turn, so that whoever
// floods it waits mostly for themselves.
type checkQueue struct {
	guards rota[string, guardQueue]
	size   int
}

type guardQueue struct {
	clients rota[netip.Addr, []*Check]
	size    int
}

func (q *checkQueue) push(check *Check) bool {
	client := Network(check.Client)
	if guard := q.guards.members[check.Guard]; guard != nil && guard.size >= fewChecks && (q.size >= maxChecks || !guard.hasRoomFor(client)) {
		return false
	}
	guard := q.guards.join(check.Guard)
	checks := guard.clients.join(client)
	*checks = append(*checks, check)
	guard.size++
	q.size++
	return true
}

func (g *guardQueue) hasRoomFor(client netip.Addr) bool {
	if checks := g.clients.members[client]; checks != nil && len(*checks) >= fewChecks {
		return len(*checks) < maxClientChecks && g.size < shortGuardQueue
	}
	return g.size < maxGuardChecks
}

func (q *checkQueue) pop() *Check {
	if q.size == 0 {
		return nil
	}
	guard := q.guards.current()
	checks := guard.clients.current()
	check := (*checks)[0]
	(*checks)[0], *checks = nil, (*checks)[1:]
	guard.size--
	q.size--
	guard.clients.advance(len(*checks) > 0)
	q.guards.advance(guard.size > 0)
	return check
}

// rota gives its members turns.
type rota[K comparable, V any] struct {
	members map[K]*V
	order   []K
}

func (r *rota[K, V]) join(key K) *V {
	if r.members == nil {
		r.members = map[K]*V{}
	}
	if r.members[key] == nil {
		r.members[key], r.order = new(V), append(r.order, key)
	}
	return r.members[key]
}

func (r *rota[K, V]) current() *V { return r.members[r.order[0]] }

// advance ends the current member's turn.
func (r *rota[K, V]) advance(stays bool) {
	key := r.order[0]
	if r.order = r.order[1:]; stays {
		r.order = append(r.order, key)
	} else {
		delete(r.members, key)
	}
}
