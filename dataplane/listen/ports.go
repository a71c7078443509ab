// Package listen gets the connections for a snapshot's addresses to the engine.
//
// Each address is bound like any server's, which settles with the kernel who owns
// the port and keeps a later process from binding one that it would not get.
// With eBPF, connections are then steered to one socket per family, which outlives
// every change of configuration. Steering also serves ports below 1024 for a
// process that may not bind them, and the TCP ports of dedicated IPs, which are not
// bound. UDP is always bound, as replies must leave from the real port.
package listen

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/handover"
)

// narrowingGrace bounds the wait for handshakes when a port goes from every address to some.
const narrowingGrace = time.Second

// ErrPortServed means that another process listens on the address.
var ErrPortServed = errors.New("another process serves this port")

// ErrSluiceServes is in the error for any unavailable address that another Sluice
// process of this user serves.
var ErrSluiceServes = errors.New("it is served by another Sluice process")

// Acceptor takes connections and datagrams from listening sockets.
type Acceptor interface {
	StartAccepting(fd int, address config.Address) error
	// SetPaused stops or resumes reading. Replies to datagrams still leave meanwhile.
	SetPaused(fd int, paused bool) error
	// StopAccepting takes what is already queued, and returns when fd may be closed.
	StopAccepting(fd int)
}

// Options configure Ports. The engine's own describe the flags.
type Options struct {
	Acceptor     Acceptor
	DedicatedIPs bool
	Replace      bool
	// Dismissed is called for each successor that says so. It must not block.
	Dismissed func()
	Log       *slog.Logger
}

// Ports holds the listening sockets and steering entries. One goroutine at a time
// may use it.
type Ports struct {
	options Options
	peers   *handover.Peers

	// changing keeps what successors say from crossing a change of our own.
	changing  sync.Mutex
	joined    bool
	withdrawn bool
	tcpClosed chan struct{} // closed by Close

	// lending is all that another process waits for, so that two can ask each other
	// at once. A write to bound or steered needs both locks, and a read either.
	lending sync.Mutex
	bound   map[config.Address]*listener
	steered map[config.Address]*listener // to which socket, for UDP

	steering *bpf.Steering // nil without eBPF
	targets  []int         // for IPv4 and then IPv6
}

// listener is a bound socket.
type listener struct {
	fd     int
	paused bool
	// leaving says that it is not wanted. It stays to the end of the Sync, so that an
	// address that passes to a wider or narrower socket is never unbound.
	leaving bool
	// These two are under the lending lock.
	shared bool // another process has had it
	sealed bool // it takes no new connection, so it cannot be lent
}

// NewPorts returns Ports that listen nowhere yet.
func NewPorts(options Options) *Ports {
	p := &Ports{options: options, tcpClosed: make(chan struct{}), bound: map[config.Address]*listener{}, steered: map[config.Address]*listener{}}
	p.peers = handover.NewPeers(lender{p}, options.Log)
	return p
}

// Sync serves exactly the wanted addresses, and returns those that it cannot.
// Call it again from time to time, as other processes come and go.
func (p *Ports) Sync(wanted []config.Address) map[config.Address]error {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.join()
	defer p.peers.HangUp()
	p.markLeaving(wanted)
	failed := map[config.Address]error{}
	// A socket on every address excludes the others, and serves them too.
	for _, everywhere := range []bool{true, false} {
		for _, address := range wanted {
			if address.IP.IsValid() == everywhere {
				continue
			}
			if err := p.claim(address); err != nil {
				failed[address] = p.blame(address, err)
			}
		}
	}
	p.unbindLeaving()
	// Last, so that the old entries cover any moment between two sockets.
	p.syncSteering(wanted, failed)
	for address := range p.bound {
		p.yieldOrResume(address)
	}
	return failed
}

// join makes this the newest process, the first time that it has a configuration.
func (p *Ports) join() {
	if p.joined {
		return
	}
	p.joined = true
	p.peers.Join(p.options.Replace)
	if p.steering == nil {
		return
	}
	if err := p.steering.Promote(); err != nil {
		p.options.Log.Warn("a process that started after this one may keep its connections", "reason", err)
	}
}

// markLeaving marks the sockets that are not wanted.
func (p *Ports) markLeaving(wanted []config.Address) {
	keep := make(map[config.Address]bool, len(wanted))
	for _, address := range wanted {
		keep[address] = true
	}
	for address, l := range p.bound {
		l.leaving = !keep[address]
	}
}

// unbindLeaving keeps a socket on one address under one on every address, as closing it
// would reset its handshakes. The wider one has to go, so it waits for its own.
func (p *Ports) unbindLeaving() {
	narrowed := map[config.Address]bool{}
	for address, l := range p.bound {
		if wide := p.bound[address.Everywhere()]; wide != nil && wide.leaving && !l.leaving && !address.UDP {
			narrowed[address] = true
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), narrowingGrace)
	defer cancel()
	awaitHandshakes(ctx, narrowed)
	for address, l := range p.bound {
		if l.leaving && p.socketFor(address) == nil {
			p.unbind(address)
		}
	}
}

// socketFor returns the wanted socket that serves an address, or nil.
func (p *Ports) socketFor(address config.Address) *listener {
	for _, at := range []config.Address{address, address.Everywhere()} {
		if l := p.bound[at]; l != nil && !l.leaving {
			return l
		}
	}
	return nil
}

func (p *Ports) isDedicated(address config.Address) bool {
	return p.options.DedicatedIPs && address.IP.IsValid()
}
