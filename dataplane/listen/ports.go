// Package listen gets the connections for a snapshot's addresses to the engine.
//
// Each address is bound like any server's, which settles with the kernel who owns
// the port and keeps a later process from binding one that it would not get.
// With eBPF, connections are then steered to one socket per family, which outlives
// every change of configuration. Steering also serves ports below 1024 for a
// process that may not bind them. UDP is never steered, as replies must leave from
// the real port.
package listen

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/socket"
)

// ErrPortServed means that another process listens on the address.
var ErrPortServed = errors.New("another process serves this port")

// Acceptor takes connections from listening sockets.
type Acceptor interface {
	StartAccepting(fd int, address config.Address) error
	// StopAccepting takes what is already queued, and returns when fd may be closed.
	StopAccepting(fd int)
}

// Ports holds the listening sockets and steering entries. One goroutine at a time
// may use it.
type Ports struct {
	acceptor Acceptor
	bound    map[config.Address]int

	steering *bpf.Steering // nil without eBPF
	targets  []int
	steered  map[config.Address]bool
}

// NewPorts returns Ports that listen nowhere yet.
func NewPorts(acceptor Acceptor) *Ports {
	return &Ports{acceptor: acceptor, bound: map[config.Address]int{}, steered: map[config.Address]bool{}}
}

// Sync serves exactly the wanted addresses, and returns those that it cannot.
// Call it again from time to time, as other processes come and go.
func (p *Ports) Sync(wanted []config.Address) map[config.Address]error {
	byPort := map[config.Address][]config.Address{}
	for address := range p.bound {
		byPort[widen(address)] = nil
	}
	for _, address := range wanted {
		byPort[widen(address)] = append(byPort[widen(address)], address)
	}
	failed := map[config.Address]error{}
	for everywhere, addresses := range byPort {
		p.syncPort(everywhere, addresses, failed)
	}
	// Last, so that the old entries cover any moment between two sockets.
	p.syncSteering(wanted, failed)
	return failed
}

// widen returns the same port on every address.
func widen(address config.Address) config.Address {
	return config.Address{Port: address.Port, UDP: address.UDP}
}

// syncPort handles the addresses of one port together, because a socket on every
// address excludes the others, and serves them too.
func (p *Ports) syncPort(everywhere config.Address, wanted []config.Address, failed map[config.Address]error) {
	p.unbind(everywhere, wanted)
	if slices.Contains(wanted, everywhere) {
		err := p.claimEverywhere(everywhere)
		if err == nil {
			return
		}
		failed[everywhere] = err
	}
	for _, address := range wanted {
		if address != everywhere {
			if err := p.claim(address); err != nil {
				failed[address] = err
			}
		}
	}
}

func (p *Ports) claimEverywhere(everywhere config.Address) error {
	if _, ok := p.bound[everywhere]; ok {
		return nil
	}
	// Give up our own sockets only if that will help.
	if err := p.checkUnserved(everywhere); errors.Is(err, ErrPortServed) {
		return err
	}
	p.unbind(everywhere, nil)
	return p.claim(everywhere)
}

// claim makes sure that the address is ours to serve.
func (p *Ports) claim(address config.Address) error {
	if _, ok := p.bound[address]; ok {
		return nil
	}
	fd, err := p.listen(address)
	switch {
	case err == nil:
		p.bound[address] = fd
	case errors.Is(err, unix.EADDRINUSE):
		return ErrPortServed
	case errors.Is(err, unix.EACCES) && p.steering != nil && !address.UDP:
		return p.checkUnserved(address)
	case errors.Is(err, unix.EACCES):
		return fmt.Errorf("%w (this port needs root or CAP_NET_BIND_SERVICE)", err)
	case errors.Is(err, unix.EADDRNOTAVAIL):
		return fmt.Errorf("%s is not an address of this host", address.IP)
	}
	return err
}

func (p *Ports) listen(address config.Address) (int, error) {
	ip := address.IP
	if !ip.IsValid() {
		ip = netip.IPv6Unspecified()
	}
	bind := socket.Listen
	if address.UDP {
		bind = socket.ListenDatagrams
	}
	fd, err := bind(netip.AddrPortFrom(ip, address.Port))
	if errors.Is(err, unix.EAFNOSUPPORT) && !address.IP.IsValid() {
		fd, err = bind(netip.AddrPortFrom(netip.IPv4Unspecified(), address.Port))
	}
	if err != nil {
		return -1, err
	}
	if err := p.acceptor.StartAccepting(fd, address); err != nil {
		p.closeListener(fd)
		return -1, err
	}
	return fd, nil
}

// unbind closes the sockets on a port, except those to keep.
func (p *Ports) unbind(everywhere config.Address, keep []config.Address) {
	for address, fd := range p.bound {
		if widen(address) == everywhere && !slices.Contains(keep, address) {
			p.closeListener(fd)
			delete(p.bound, address)
		}
	}
}

func (p *Ports) closeListener(fd int) {
	p.acceptor.StopAccepting(fd)
	unix.Close(fd)
}

// Close stops listening. Connections that were already queued are served.
func (p *Ports) Close() {
	p.Sync(nil)
	for _, fd := range p.targets {
		p.closeListener(fd)
	}
	p.steering, p.targets = nil, nil
}
