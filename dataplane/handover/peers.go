// Package handover is how the Sluice processes of one user in one network namespace
// pass their ports on.
//
// Each listens on an abstract Unix socket of its own. Any may ask another what it
// serves, and borrow its bound sockets, which both then have open: a port is never
// unbound, and its queue outlives either process. A successor also stays connected
// to the processes that were there before it, and tells them which sockets it reads.
// They leave those alone until it lets go or dies.
package handover

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"

	"sluice.dev/sluice/dataplane/config"
)

// Owner is this process's side of the ports. It is called on other goroutines.
type Owner interface {
	// Serves reports whether anything that overlaps the address is served.
	Serves(config.Address) bool
	// Lend returns new descriptors for the sockets that overlap the address.
	Lend(config.Address) []int
	// Reconsider says that Superseded may have changed for the address.
	Reconsider(config.Address)
	// Dismissed says that a successor wants this process to exit.
	Dismissed()
}

// Peers are the other processes. One goroutine at a time may use it, except that
// any may call Superseded.
type Peers struct {
	owner        Owner
	log          *slog.Logger
	name         string
	predecessors []channel
	asked        []channel // open from the first question until HangUp
	dialled      bool

	stop    context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	held map[config.Address]int // by how many successors
}

// NewPeers returns Peers that know nothing of this process until Join.
func NewPeers(owner Owner, log *slog.Logger) *Peers {
	return &Peers{owner: owner, log: log, name: namePrefix + rand.Text(), stop: func() {}, held: map[config.Address]int{}}
}

// Join makes this process known, as a successor to those already there if it is to
// replace them. It looks before it can be seen, so no two succeed each other.
func (p *Peers) Join(replace bool) {
	if replace {
		p.predecessors = p.dialAll()
	}
	listener, err := net.ListenUnix(network, &net.UnixAddr{Name: p.name})
	if err != nil {
		p.log.Warn("no other process will be able to replace this one", "reason", err)
		return
	}
	var ctx context.Context
	ctx, p.stop = context.WithCancel(context.Background())
	p.running.Go(func() { p.accept(ctx, listener) })
}

func (p *Peers) dialAll() (channels []channel) {
	others, err := p.others()
	if err != nil {
		p.log.Warn("cannot look for other Sluice processes", "reason", err)
	}
	for name := range others {
		if c, err := dial(name); err == nil {
			channels = append(channels, c)
		} else {
			p.log.Debug("ignoring another Sluice process", "reason", err)
		}
	}
	return channels
}

func (p *Peers) others() (map[string]bool, error) {
	found, err := names()
	delete(found, p.name)
	return found, err
}

// Alone reports that no other process can have one of our sockets.
func (p *Peers) Alone() bool {
	others, err := p.others()
	return err == nil && len(others) == 0
}

// Announce tells the predecessors whether this process reads the socket at an address.
func (p *Peers) Announce(address config.Address, reading bool) {
	notice := message{verbRelease, address}
	if reading {
		notice.Verb = verbHold
	}
	p.predecessors = p.each(p.predecessors, func(c channel) error { return c.send(notice) })
}

// Dismiss tells the predecessors that serve any of the addresses to exit.
func (p *Peers) Dismiss(addresses []config.Address) {
	p.predecessors = p.each(p.predecessors, func(c channel) error {
		for _, address := range addresses {
			served, err := c.ask(verbServes, address)
			if discard(served...); err != nil {
				return err
			} else if len(served) > 0 {
				return c.send(message{Verb: verbDismiss})
			}
		}
		return nil
	})
}

// each returns the channels on which talk succeeds, and closes the others.
func (p *Peers) each(channels []channel, talk func(channel) error) []channel {
	return slices.DeleteFunc(channels, func(c channel) bool {
		err := talk(c)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			p.log.Warn("another Sluice process does not answer", "reason", err)
		}
		if err != nil {
			c.Close()
		}
		return err != nil
	})
}

// Close leaves. It waits for calls of the Owner to return.
func (p *Peers) Close() {
	p.stop()
	p.HangUp()
	closeAll(p.predecessors)
	p.predecessors = nil
	p.running.Wait()
}

func closeAll(channels []channel) {
	for _, c := range channels {
		c.Close()
	}
}
