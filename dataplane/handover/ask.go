package handover

import (
	"errors"
	"fmt"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/socket"
)

// Loan is a descriptor for a socket that another process has too.
type Loan struct {
	Address config.Address
	FD      int
}

// Loans may have the same socket twice, from two processes.
type Loans []Loan

// Has reports whether one of the sockets is at exactly this address.
func (l Loans) Has(address config.Address) bool {
	return slices.ContainsFunc(l, func(loan Loan) bool { return loan.Address == address })
}

// Close closes the descriptors.
func (l Loans) Close() {
	for _, loan := range l {
		discard(loan.FD)
	}
}

// Serve reports whether another process serves anything that overlaps the address.
func (p *Peers) Serve(address config.Address) bool {
	answers := p.askAll(verbServes, address)
	discard(answers...)
	return len(answers) > 0
}

// Borrow returns the other processes' sockets that overlap the address.
func (p *Peers) Borrow(address config.Address) (loans Loans) {
	for _, fd := range p.askAll(verbLend, address) {
		bound, err := inspect(fd, address)
		if err != nil {
			p.log.Warn("refused a socket from another process", "address", address.String(), "reason", err)
			discard(fd)
			continue
		}
		loans = append(loans, Loan{bound, fd})
	}
	return loans
}

// inspect goes by what the kernel says of a socket, not by its lender's word.
func inspect(fd int, wanted config.Address) (config.Address, error) {
	if fd == noSocket {
		return config.Address{}, errors.New("no descriptor arrived")
	}
	local, udp, err := socket.Describe(fd)
	bound := config.BoundAt(local, udp)
	if err == nil && !wanted.Covers(bound) && !bound.Covers(wanted) {
		err = fmt.Errorf("it is bound to %s", bound)
	}
	return bound, err
}

func (p *Peers) askAll(verb string, address config.Address) (answers []int) {
	if !p.dialled {
		p.asked, p.dialled = p.dialAll(), true
	}
	p.asked = p.each(p.asked, func(c channel) error {
		more, err := c.ask(verb, address)
		answers = append(answers, more...)
		return err
	})
	return answers
}

// HangUp ends a run of Serve and Borrow calls. The next looks for processes anew.
func (p *Peers) HangUp() {
	closeAll(p.asked)
	p.asked, p.dialled = nil, false
}
