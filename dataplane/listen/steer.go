package listen

import (
	"errors"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/socket"
)

// Steer has connections steered. Call it before the first Sync. The caller closes
// steering, after Close or if this fails.
func (p *Ports) Steer(steering *bpf.Steering) error {
	for _, ip := range []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()} {
		// Where the socket is bound does not matter, so let it be out of reach.
		fd, err := socket.Binding{Address: netip.AddrPortFrom(ip, 0)}.Listen()
		if ip.Is6() && (errors.Is(err, unix.EAFNOSUPPORT) || errors.Is(err, unix.EADDRNOTAVAIL)) {
			break // a host without IPv6
		}
		if err == nil {
			p.targets = append(p.targets, fd)
			err = errors.Join(p.options.Acceptor.StartAccepting(fd, config.Address{IP: ip}), steering.SetSocket(fd, ip.Is6()))
		}
		if err != nil {
			p.closeTargets()
			return fmt.Errorf("make the socket to steer to: %w", err)
		}
	}
	p.steering = steering
	return nil
}

func (p *Ports) closeTargets() {
	for _, fd := range p.targets {
		p.options.Acceptor.StopAccepting(fd)
		unix.Close(fd)
	}
	p.targets = nil
}

func (p *Ports) syncSteering(wanted []config.Address, failed map[config.Address]error) {
	if p.steering == nil {
		return
	}
	served := make(map[config.Address]bool, len(wanted))
	for _, address := range wanted {
		// On a dedicated IP, only what is steered passes the fence.
		if failed[address] != nil || address.UDP && !p.isDedicated(address) {
			continue
		}
		served[address] = true
		if err := p.steer(address); err != nil && (p.isDedicated(address) || p.socketFor(address) == nil) {
			failed[address] = err
		}
	}
	for address := range p.steered {
		if !served[address] {
			p.stopSteering(address)
		}
	}
}

func (p *Ports) steer(address config.Address) (err error) {
	var receiver *listener
	if address.UDP {
		receiver = p.socketFor(address)
	}
	switch current, ok := p.steered[address]; {
	case ok && current == receiver:
		return nil
	case address.UDP:
		err = p.steering.AddUDP(address.IP, address.Port, receiver.fd)
	case address.IP.Is6() && len(p.targets) < 2:
		err = errors.New("IPv6 is off on this host's loopback interface")
	default:
		err = p.steering.Add(address.IP, address.Port)
	}
	if err == nil {
		p.lending.Lock()
		defer p.lending.Unlock()
		p.steered[address] = receiver
	}
	return err
}

// stopSteering leaves an entry that cannot be removed now listed, for the next Sync.
func (p *Ports) stopSteering(address config.Address) {
	remove := p.steering.Remove
	if address.UDP {
		remove = p.steering.RemoveUDP
	}
	if remove(address.IP, address.Port) == nil {
		p.lending.Lock()
		defer p.lending.Unlock()
		delete(p.steered, address)
	}
}
