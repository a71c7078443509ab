package listen

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/socket"
)

// handshakePoll is how often we look for half-open connections. The kernel has no
// event for the last one.
const handshakePoll = 10 * time.Millisecond

// Close stops listening. It first sends new clients to any other Sluice process and
// calls withdrawn. Closing a socket would reset the handshakes in flight and lose
// the replies to datagrams, so it then waits for those until ctx ends.
func (p *Ports) Close(ctx context.Context, withdrawn func()) {
	tcp, udp := p.withdraw()
	withdrawn()
	awaitHandshakes(ctx, tcp)
	p.closeSockets(false)
	close(p.tcpClosed)
	if udp {
		<-ctx.Done() // nothing tells whether a reply is still to come
	}
	p.closeSockets(true)
	p.peers.Close()
}

// withdraw returns the TCP addresses that were served, and whether any UDP one was.
func (p *Ports) withdraw() (tcp map[config.Address]bool, udp bool) {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.withdrawn, tcp = true, map[config.Address]bool{}
	for address := range p.steered {
		tcp[address] = !address.UDP
	}
	for address := range p.bound {
		tcp[address], udp = !address.UDP, udp || address.UDP
		p.peers.Announce(address, false)
	}
	p.seal()
	p.syncSteering(nil, nil)
	for address := range p.bound {
		p.yieldOrResume(address)
	}
	return tcp, udp
}

// seal starts no more handshakes on the sockets that are about to close for good.
// Their clients try again, and are refused before they have sent anything.
func (p *Ports) seal() {
	p.lending.Lock()
	defer p.lending.Unlock()
	alone := p.peers.Alone()
	for address, l := range p.bound {
		if !address.UDP && (alone || !l.shared) {
			l.sealed = socket.IgnoreNewConnections(l.fd) == nil
		}
	}
}

// awaitHandshakes returns at a moment when none is in flight to the addresses.
func awaitHandshakes(ctx context.Context, addresses map[config.Address]bool) {
	ours := func(local netip.AddrPort) bool {
		address := config.BoundAt(local, false)
		return addresses[address] || addresses[address.Everywhere()]
	}
	for waiting := len(addresses) > 0; waiting; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(handshakePoll):
			halfOpen, err := socketsIn(unix.BPF_TCP_SYN_RECV, false)
			waiting = err != nil || slices.ContainsFunc(halfOpen, ours)
		}
	}
}

func (p *Ports) closeSockets(udp bool) {
	p.changing.Lock()
	defer p.changing.Unlock()
	for address := range p.bound {
		if address.UDP == udp {
			p.unbind(address)
		}
	}
	p.closeTargets()
}
