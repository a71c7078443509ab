package translate

import (
	"cmp"
	"maps"
	"slices"
)

// contest keeps HTTPRoutes and GRPCRoutes apart on one listener. The API allows
// no merging between them: of two whose hostnames intersect, the senior one is
// attached and the other is not.
type contest struct {
	http, grpc map[*route][]string // the hostnames that each route claims
	winners    map[ID]ID           // by loser
	overlap    *overlap            // nil until it is needed, and again once a GRPCRoute changes
}

// overlap holds the HTTPRoutes, usually none, that meet a GRPCRoute. It spares a
// change to an HTTPRoute from looking through the others.
type overlap struct {
	grpc hostIndex[struct{}]
	http set[*route]
}

// account may be called on nil.
func (o *overlap) account(rt *route, hostnames []string, delta int) {
	if o == nil {
		return
	}
	if _, meets := o.grpc.find(hostnames); meets && delta > 0 {
		o.http.add(rt)
	} else {
		delete(o.http, rt)
	}
}

// The API names no reason for the loser, so this one is ours.
const reasonHostnameConflict = "HostnameConflict"

// verdict is nil unless the route has lost. The contest may be nil.
func (c *contest) verdict(route ID) problems {
	if winner, lost := orZero(c).winners[route]; lost {
		return problemf(reasonHostnameConflict, "%s %s has precedence on a hostname of this route", winner.Kind, winner.name())
	}
	return nil
}

func (t *Translator) accountClaim(rt *route, link link, delta int) {
	if !carriesHTTP(rt.id.Kind) {
		return
	}
	c := t.contests[link.listener]
	if c == nil {
		c = &contest{http: map[*route][]string{}, grpc: map[*route][]string{}}
		t.contests[link.listener] = c
	}
	claims := c.http
	if rt.id.Kind == kindGRPCRoute {
		claims, c.overlap = c.grpc, nil
	}
	c.overlap.account(rt, link.hostnames, delta)
	if claims[rt] = link.hostnames; delta < 0 {
		delete(claims, rt)
	}
	t.batch.contested.add(link.listener)
}

// settleContests has each route whose verdict changes translated again.
func (t *Translator) settleContests() {
	for id := range t.batch.contested {
		c := t.contests[id]
		before := c.winners
		c.winners = c.settle()
		for _, losers := range []map[ID]ID{before, c.winners} {
			for loser := range losers {
				if before[loser] != c.winners[loser] {
					t.routeStage.Schedule(loser)
				}
			}
		}
		if len(c.http)+len(c.grpc) == 0 {
			delete(t.contests, id)
		}
	}
}

// settle goes by seniority, so that a route which has lost defeats no other.
func (c *contest) settle() (winners map[ID]ID) {
	if len(c.http) == 0 || len(c.grpc) == 0 {
		return nil
	}
	winners = map[ID]ID{}
	http, grpc := newHostIndex[ID](), newHostIndex[ID]()
	for _, rt := range c.contenders() {
		hostnames, own, rivals := c.http[rt], http, grpc
		if rt.id.Kind == kindGRPCRoute {
			hostnames, own, rivals = c.grpc[rt], grpc, http
		}
		if winner, lost := rivals.find(hostnames); lost {
			winners[rt.id] = winner
		} else {
			own.add(hostnames, rt.id)
		}
	}
	return winners
}

func (c *contest) findOverlap() *overlap {
	o := &overlap{newHostIndex[struct{}](), set[*route]{}}
	for _, hostnames := range c.grpc {
		o.grpc.add(hostnames, struct{}{})
	}
	for rt, hostnames := range c.http {
		o.account(rt, hostnames, +1)
	}
	return o
}

func (c *contest) contenders() []*route {
	if c.overlap == nil {
		c.overlap = c.findOverlap()
	}
	routes := slices.AppendSeq(slices.Collect(maps.Keys(c.grpc)), maps.Keys(c.overlap.http))
	slices.SortFunc(routes, func(a, b *route) int { return cmp.Or(a.rules.Compare(b.rules.Seniority), a.id.compare(b.id)) })
	return routes
}
