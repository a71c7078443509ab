package provision

import (
	"flag"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}

// world drives a placer whose writes land when they please, and are seen later still.
type world struct {
	*placer
	nodeIP   netip.Addr
	server   map[name]*grant
	inFlight map[name][]*grant // what has been wanted, oldest first, since the last write landed
}

var (
	someGateways = []name{web, blog, {Namespace: "a", Name: "b"}, {Namespace: "a", Name: "c"}, {Namespace: "d", Name: "e"}}
	someIPs      = parseIPs([]string{"192.0.2.0", "192.0.2.1", "192.0.2.2", "192.0.2.3", "198.51.100.1", "2001:db8::1"})
	smallPools   = address.Plan{Mode: address.Pool, Pools: prefixes("192.0.2.0/30", "2001:db8::/126"), StaticPools: prefixes("198.51.100.1/32", "192.0.2.3/32")}
	offered      = parseIPs([]string{"192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8::2", "2001:db8::3"})
)

func TestAllocation(t *testing.T) {
	for _, plan := range []address.Plan{smallPools, serviceMode.Plan} {
		t.Run(string(plan.Mode), rapid.MakeCheck(func(t *rapid.T) {
			w := &world{placer: newPlacer(plan, map[name]*gateway{}), server: map[name]*grant{}, inFlight: map[name][]*grant{}}
			gateway := func(t *rapid.T) name { return rapid.SampledFrom(someGateways).Draw(t, "gateway") }
			t.Repeat(map[string]func(*rapid.T){
				"edit":    func(t *rapid.T) { w.edit(gateway(t), drawDemand(t)) },
				"delete":  func(t *rapid.T) { w.edit(gateway(t), nil) },
				"land":    func(t *rapid.T) { w.land(gateway(t)) },
				"watch":   func(t *rapid.T) { w.watch(gateway(t)) },
				"node":    func(t *rapid.T) { w.moveNode(rapid.SampledFrom(someIPs).Draw(t, "ip")) },
				"restart": func(t *rapid.T) { w.quiesce(t); w.checkRestart(t) },
				"":        w.turn,
			})
			w.quiesce(t)
		}))
	}
}

func drawDemand(t *rapid.T) *translate.Demand {
	asked := rapid.SliceOfNDistinct(rapid.SampledFrom(someIPs), 0, 2, rapid.ID).Draw(t, "asked")
	return &translate.Demand{
		Created: time.Unix(rapid.Int64Range(0, 3).Draw(t, "created"), 0), Addresses: asked, AnyAddress: len(asked) == 0 || rapid.Bool().Draw(t, "any"),
		Ports: tcp(rapid.SliceOfNDistinct(rapid.Int32Range(1, 4), 0, 3, rapid.ID).Draw(t, "ports")...),
	}
}

func (w *world) edit(n name, demand *translate.Demand) {
	if demand == nil {
		delete(w.gateways, n)
		w.demand(n, &translate.Demand{})
		return
	}
	w.gateways[n] = &gateway{name: n, Demand: demand, grant: w.grantOf(n)}
	w.demand(n, demand)
}

func (w *world) grantOf(n name) *grant {
	if g := w.gateways[n]; g != nil {
		return g.grant
	}
	return nil
}

func (w *world) moveNode(ip netip.Addr) {
	w.nodeIP = ip
	w.seeNode(nodeAt("one", ip.String()), false)
}

func (w *world) land(n name) {
	if writes := w.inFlight[n]; len(writes) > 0 {
		w.server[n], w.inFlight[n] = writes[0], writes[1:]
		w.unconfirmed.Insert(n)
	}
}

func (w *world) watch(n name) {
	placement := &api.Placement{ObjectMeta: named("", api.LocalName(n)), Spec: api.PlacementSpec{Gateway: api.GatewayRef(n)}}
	if w.server[n] != nil {
		placement = new(Provisioner).placementFor(&gateway{name: n, grant: w.server[n]})
	}
	w.seePlacement(placement, w.server[n] == nil)
}

// turn settles, and checks what must hold at every moment.
func (w *world) turn(t *rapid.T) {
	for _, n := range w.settle(func(n name) bool { return len(w.inFlight[n]) > 0 }) {
		w.inFlight[n] = append(w.inFlight[n], w.grantOf(n))
	}
	holders := map[lot]name{}
	for _, n := range someGateways {
		for _, possible := range append(slices.Clone(w.inFlight[n]), w.server[n]) {
			for _, held := range possible.lots() {
				if other, taken := holders[held]; taken && other != n {
					t.Fatalf("%v could be both %s's and %s's", held, n, other)
				}
				holders[held] = n
			}
		}
	}
}

// quiesce lets everything land, and checks that nobody then goes without for no reason.
func (w *world) quiesce(t *rapid.T) {
	for range 4 {
		for _, n := range someGateways {
			for len(w.inFlight[n]) > 0 {
				w.land(n)
			}
			w.watch(n)
		}
		w.turn(t)
	}
	for _, g := range w.gateways {
		if g.servable() && w.plan.Mode == address.Pool {
			w.checkAddresses(t, g)
		} else if g.servable() && len(g.grant.lots()) != len(g.Ports) {
			t.Fatalf("%s has %v for %v", g.name, g.grant.ports, g.Ports)
		}
	}
}

func (w *world) checkAddresses(t *rapid.T, g *gateway) {
	free := func(ip netip.Addr) bool { return ip != w.nodeIP && !w.ledger.grants.has(lot{ip: ip}) }
	chosen := map[string]int{}
	for _, ip := range g.grant.addresses {
		asked := slices.Contains(g.Addresses, ip)
		if ip == w.nodeIP || !asked && (!g.AnyAddress || !slices.Contains(offered, ip)) {
			t.Fatalf("%s has %s", g.name, ip)
		}
		if !asked {
			chosen[familyOf(ip)]++
		}
	}
	for _, ip := range g.Addresses {
		if !slices.Contains(g.grant.addresses, ip) && (free(ip) || g.grant.unusable == "") {
			t.Fatalf("%s lacks %s, and is told %q", g.name, ip, g.grant.unusable)
		}
	}
	for _, ip := range offered {
		if count := chosen[familyOf(ip)]; count > 1 || g.AnyAddress && count == 0 && (free(ip) && !w.asked.has(ip) || g.grant.unassigned == "") {
			t.Fatalf("%s has %v, and is told %q, though the pool has %s", g.name, g.grant.addresses, g.grant.unassigned, ip)
		}
	}
}

func (w *world) checkRestart(t *rapid.T) {
	before := w.gateways
	w.placer = newPlacer(w.plan, map[name]*gateway{})
	w.moveNode(w.nodeIP)
	for n, g := range before {
		w.edit(n, g.Demand)
		w.watch(n)
	}
	w.turn(t)
	for n, g := range before {
		if now := w.grantOf(n); !slices.Equal(now.lots(), g.grant.lots()) {
			t.Fatalf("a new leader moves %s from %v to %v", n, g.grant, now)
		}
	}
}

func TestTargetPortsRunOutAndComeBack(t *testing.T) {
	w := &world{placer: newPlacer(serviceMode.Plan, map[name]*gateway{})}
	settle := func() { w.settle(func(name) bool { return false }) }
	greedy := demandOf(web)
	for number := range int32(targetPorts - 1) {
		greedy.Ports = append(greedy.Ports, tcp(1000+number)...)
	}
	w.edit(web, greedy)
	settle()
	w.edit(blog, demandOf(blog))
	settle()
	equal(t, "distinct ports", len(w.ledger.grants.subjects), targetPorts)
	equal(t, "cause", w.grantOf(blog).unassigned, "the node pods have no port left for 80/TCP")
	w.edit(web, nil)
	settle()
	w.unconfirmed.Insert(web)
	settle()
	equal(t, "ports", len(w.grantOf(blog).ports), 1)
}

// BenchmarkOneMoreGateway should not depend on how many there are.
func BenchmarkOneMoreGateway(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			options := poolMode("10.0.0.0/16", "2001:db8::/32")
			p := New(options)
			for i := range count {
				p.Demand(name{Namespace: "many", Name: fmt.Sprint("g", i)}, demandOf(web))
			}
			for p.Settle(); b.Loop(); p.Settle() {
				p.Demand(web, demandOf(web))
				p.Settle()
				p.Demand(web, nil)
			}
		})
	}
}
