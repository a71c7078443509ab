package hostnet

import (
	"errors"
	"maps"
	"net/netip"
	"slices"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/controller/hostnet/election"
)

// pass is one reconciliation. It runs under the fence's lock, so that even with
// two processes at work an address is never local without being fenced.
type pass struct {
	*Addresses
	result outcome
	host   *host

	onLink    map[netip.Addr]device // where this node could hold an address
	holding   map[netip.Addr]bool   // the on-link addresses that it has
	eligible  map[netip.Addr]bool   // for the election
	leftovers error                 // from removals, which harm no wanted address
	finished  bool
}

func newPass(a *Addresses) *pass {
	return &pass{
		Addresses: a,
		result:    outcome{accepted: map[netip.Addr]bool{}, refused: map[netip.Addr]error{}, elsewhere: map[netip.Addr]bool{}},
		onLink:    map[netip.Addr]device{}, holding: map[netip.Addr]bool{}, eligible: map[netip.Addr]bool{},
	}
}

func (p *pass) run(fence *bpf.FenceEditor) (err error) {
	if p.host, err = surveyHost(); err != nil {
		return err
	}
	for address := range p.wanted {
		p.judge(address, p.host.check(address))
	}
	// Removal comes first, as a fence that was left behind may list the host's own address.
	if p.leftovers = p.host.clear(fence, p.isUnwanted); p.leftovers == nil {
		clear(p.retired)
	}
	for address := range p.result.accepted {
		p.judge(address, fence.Add(address))
	}
	if err := fence.Enforce(); err != nil {
		return err
	}
	for address := range p.result.accepted {
		p.judge(address, p.place(address))
		if p.result.accepted[address] && p.wasOnLink[address] && !p.holding[address] {
			p.result.elsewhere[address] = true
		}
	}
	p.result.held, err = p.host.held(fence)
	p.finished = err == nil
	return err
}

func (p *pass) judge(address netip.Addr, err error) {
	p.eligible[address] = err == nil && p.onLink[address].hasCarrier
	if err == nil {
		p.result.accepted[address] = true
		return
	}
	delete(p.result.accepted, address)
	p.result.refused[address] = err
}

// isUnwanted spares, once we have resigned, the addresses that only a successor knows.
func (p *pass) isUnwanted(address netip.Addr) bool {
	return !p.result.accepted[address] && (!p.resigned || p.wanted[address] || p.retired[address])
}

func (p *pass) place(address netip.Addr) error {
	link, err := p.host.deviceFor(address)
	if err != nil {
		return err
	}
	if link == nil && !p.wasOnLink[address] {
		return p.host.setLocal(address, localRoute{address})
	}
	// An interface that goes down may lose its subnet. Were the address then taken
	// for a routed one, every such node would answer for it when the link returned.
	p.wasOnLink[address] = true
	if link == nil || !link.hasCarrier {
		return p.host.setLocal(address, nil)
	}
	if err := p.herald.listen(*link, address); err != nil {
		return errors.Join(err, p.host.setLocal(address, nil))
	}
	p.onLink[address] = *link
	return p.placeOnLink(address, *link)
}

func (p *pass) placeOnLink(address netip.Addr, link device) error {
	entry, standing := linkAddress{address, link.index}, p.election.Standing(address)
	if standing == election.Out || standing == election.Unsure && !slices.Contains(p.host.ours[address], local(entry)) {
		return p.host.setLocal(address, nil)
	}
	err := p.host.setLocal(address, entry)
	p.holding[address] = err == nil
	return err
}

// clear removes the unwanted addresses of ours, each before its fence.
func (h *host) clear(fence *bpf.FenceEditor, unwanted func(netip.Addr) bool) error {
	held, err := h.held(fence)
	for _, address := range held {
		if !unwanted(address) {
			continue
		}
		failure := h.setLocal(address, nil)
		if failure == nil {
			failure = fence.Remove(address)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (h *host) held(fence *bpf.FenceEditor) ([]netip.Addr, error) {
	held, err := fence.Addresses()
	held = slices.AppendSeq(held, maps.Keys(h.ours))
	slices.SortFunc(held, netip.Addr.Compare)
	return slices.Compact(held), err
}
