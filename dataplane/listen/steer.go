package listen

import (
	"errors"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
)

// Steer has connections steered from the next Sync on. The caller closes
// steering, after Close or if this fails.
func (p *Ports) Steer(steering *bpf.Steering) error {
	for _, ip := range []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()} {
		// Where the socket is bound does not matter, so let it be out of reach.
		fd, err := p.listen(config.Address{IP: ip})
		if ip.Is6() && (errors.Is(err, unix.EAFNOSUPPORT) || errors.Is(err, unix.EADDRNOTAVAIL)) {
			break // a host without IPv6
		}
		if err == nil {
			p.targets = append(p.targets, fd)
			err = steering.SetSocket(fd, ip.Is6())
		}
		if err != nil {
			p.Close()
			return fmt.Errorf("make the socket to steer to: %w", err)
		}
	}
	p.steering = steering
	return nil
}

func (p *Ports) syncSteering(wanted []config.Address, failed map[config.Address]error) {
	if p.steering == nil {
		return
	}
	served := map[config.Address]bool{}
	for _, address := range wanted {
		if failed[address] != nil || address.UDP {
			continue
		}
		served[address] = true
		if err := p.steer(address); err != nil && !p.isBound(address) {
			failed[address] = err
		}
	}
	for address := range p.steered {
		// An entry that cannot be removed now stays listed, for the next Sync.
		if !served[address] && p.steering.Remove(address.IP, address.Port) == nil {
			delete(p.steered, address)
		}
	}
}

func (p *Ports) steer(address config.Address) error {
	if p.steered[address] {
		return nil
	}
	if err := p.steering.Add(address.IP, address.Port); err != nil {
		return err
	}
	p.steered[address] = true
	return nil
}

// isBound reports whether connections to address reach us without steering.
func (p *Ports) isBound(address config.Address) bool {
	_, own := p.bound[address]
	_, everywhere := p.bound[widen(address)]
	return own || everywhere
}
