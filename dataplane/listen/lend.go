package listen

import (
	"maps"
	"slices"

	"sluice.dev/sluice/dataplane/config"
)

// lender is the handover.Owner of Ports.
type lender struct{ *Ports }

func (p lender) Serves(address config.Address) bool {
	p.lending.Lock()
	defer p.lending.Unlock()
	return len(overlapping(p.bound, address))+len(overlapping(p.steered, address)) > 0
}

// Lend outwaits a sealed socket, so that the borrower can then bind its own.
func (p lender) Lend(address config.Address) []int {
	fds, sealed := p.duplicates(address)
	if sealed {
		<-p.tcpClosed
	}
	return fds
}

func (p lender) duplicates(address config.Address) (fds []int, sealed bool) {
	p.lending.Lock()
	defer p.lending.Unlock()
	for _, l := range overlapping(p.bound, address) {
		if l.sealed {
			sealed = true
			continue
		}
		// Without a descriptor to spare, the borrower finds the port taken and asks again.
		if fd, err := duplicate(l.fd); err == nil {
			l.shared, fds = true, append(fds, fd)
		}
	}
	return fds, sealed
}

func (p lender) Reconsider(address config.Address) {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.yieldOrResume(address)
}

func (p lender) Dismissed() { p.options.Dismissed() }

// overlapping returns the entries that cover an address, or that it covers.
func overlapping(table map[config.Address]*listener, address config.Address) (found []*listener) {
	candidates := []config.Address{address, address.Everywhere()}
	if !address.IP.IsValid() {
		candidates = slices.DeleteFunc(slices.Collect(maps.Keys(table)), func(other config.Address) bool { return !address.Covers(other) })
	}
	for _, candidate := range candidates {
		if l, ok := table[candidate]; ok {
			found = append(found, l)
		}
	}
	return found
}

// yieldOrResume leaves a shared socket to its newest reader: two would split each
// UDP flow, and keep clients on a process that is about to go.
func (p *Ports) yieldOrResume(address config.Address) {
	l := p.bound[address]
	if l == nil {
		return
	}
	p.lending.Lock()
	pause := l.shared && p.peers.Superseded(address) || p.withdrawn && address.UDP
	p.lending.Unlock()
	// After a failure, the next Sync tries again.
	if pause != l.paused && p.options.Acceptor.SetPaused(l.fd, pause) == nil {
		l.paused = pause
	}
}

// DismissPredecessors tells the processes whose addresses we serve to exit.
func (p *Ports) DismissPredecessors() {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.peers.Dismiss(slices.AppendSeq(slices.Collect(maps.Keys(p.bound)), maps.Keys(p.steered)))
}
