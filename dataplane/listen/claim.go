package listen

import (
	"errors"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/handover"
	"sluice.dev/sluice/dataplane/socket"
)

// claim makes sure that the address is ours to serve.
func (p *Ports) claim(address config.Address) error {
	switch _, steered := p.steered[address]; {
	case p.socketFor(address) != nil:
		return nil
	case !steered && !p.options.Replace && p.peers.Serve(address):
		return ErrPortServed // a bind would not see what the other process only steers
	case p.isDedicated(address) && !address.UDP, steered && !address.UDP && p.peers.Superseded(address):
		return nil
	}
	err := p.acquire(address)
	if errors.Is(err, ErrPortServed) && p.options.Replace {
		err = p.acquire(address) // another Sluice may have bound it since we asked
	}
	return err
}

// blame says so if it is another Sluice process that has an address.
func (p *Ports) blame(address config.Address, err error) error {
	if p.peers.Serve(address) {
		return servedBySluice{err}
	}
	return err
}

type servedBySluice struct{ error }

func (e servedBySluice) Unwrap() []error { return []error{e.error, ErrSluiceServes} }

// acquire binds the address, unless a process that we replace has its socket.
func (p *Ports) acquire(address config.Address) error {
	var loans handover.Loans
	if p.options.Replace {
		loans = p.peers.Borrow(address)
		defer loans.Close()
	}
	if !loans.Has(address) {
		if err := p.bindNew(address, loans); err != nil {
			return err
		}
	}
	for _, loan := range loans {
		if address.Covers(loan.Address) && p.bound[loan.Address] == nil {
			if err := p.bind(loan.Address, true, func() (int, error) { return duplicate(loan.FD) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Ports) bindNew(address config.Address, loans handover.Loans) error {
	beside := p.beside(address, loans)
	// A bind beside these would overlook a server that has SO_REUSEPORT.
	if len(beside) > 0 {
		if err := p.checkUnserved(address, loans); err != nil {
			return err
		}
	}
	switch err := p.bind(address, false, func() (int, error) { return p.listen(address, beside) }); {
	case errors.Is(err, unix.EADDRINUSE):
		return ErrPortServed
	case errors.Is(err, unix.EACCES) && p.steering != nil && !address.UDP:
		return p.checkUnserved(address, loans)
	case errors.Is(err, unix.EACCES):
		return fmt.Errorf("%w (this port needs root or CAP_NET_BIND_SERVICE)", err)
	case errors.Is(err, unix.EADDRNOTAVAIL):
		return fmt.Errorf("%s is not an address of this host", address.IP)
	default:
		return err
	}
}

// beside returns the sockets, borrowed or our own, that overlap an address.
func (p *Ports) beside(address config.Address, loans handover.Loans) (fds []int) {
	for _, loan := range loans {
		fds = append(fds, loan.FD)
	}
	for _, own := range overlapping(p.bound, address) {
		fds = append(fds, own.fd)
	}
	return fds
}

func (p *Ports) listen(address config.Address, beside []int) (int, error) {
	binding := socket.Binding{Address: netip.AddrPortFrom(address.IP, address.Port), UDP: address.UDP, Steered: p.isDedicated(address), Beside: beside}
	if address.IP.IsValid() {
		return binding.Listen()
	}
	binding.Address = netip.AddrPortFrom(netip.IPv6Unspecified(), address.Port)
	if fd, err := binding.Listen(); !errors.Is(err, unix.EAFNOSUPPORT) {
		return fd, err
	}
	binding.Address = netip.AddrPortFrom(netip.IPv4Unspecified(), address.Port)
	return binding.Listen()
}

// bind serves the socket that open returns. It is listed in the same step, so that
// a process that has collided with it can always borrow it.
func (p *Ports) bind(address config.Address, shared bool, open func() (int, error)) error {
	p.lending.Lock()
	fd, err := open()
	if err == nil {
		p.bound[address] = &listener{fd: fd, shared: shared}
	}
	p.lending.Unlock()
	if err != nil {
		return err
	}
	if err := p.options.Acceptor.StartAccepting(fd, address); err != nil {
		p.unbind(address)
		return err
	}
	p.peers.Announce(address, true)
	return nil
}

func (p *Ports) unbind(address config.Address) {
	fd := p.bound[address].fd
	p.peers.Announce(address, false)
	p.options.Acceptor.StopAccepting(fd)
	p.lending.Lock()
	defer p.lending.Unlock()
	delete(p.bound, address)
	unix.Close(fd)
}

func duplicate(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }
