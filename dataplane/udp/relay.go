// Package udp relays the datagrams of UDP routes. Each client address gets a flow: a
// socket of its own towards one endpoint, by which replies find their way back.
package udp

import (
	"cmp"
	"container/list"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/proxy"
	"sluice.dev/sluice/dataplane/socket"
)

// datagramsPerTurn keeps a flood from stalling the loop's connections.
const datagramsPerTurn = 64

// Relay serves one listening socket on one loop, which keeps its flows in order.
type Relay struct {
	Loop     *loop.Loop
	Proxy    *proxy.Proxy
	Buffer   []byte        // for the largest datagram; the relays of a loop may share one
	Timeout  time.Duration // of silence in a flow, unless its port has its own
	MaxFlows int           // beyond which the quietest gives way
	Room     *int          // for flows, which the relays of a loop share

	fd      int
	port    uint16
	watch   loop.Watch
	reading bool
	flows   map[socket.Path]*flow
	recent  list.List // of flows, the last active first
}

type flow struct {
	relay       *Relay
	path        socket.Path
	destination proxy.Destination
	fd          int
	watch       loop.Watch
	timer       loop.Timer
	timeout     time.Duration
	place       *list.Element
}

// Start reads from a socket that is bound to port.
func (r *Relay) Start(fd int, port uint16) error {
	r.fd, r.port, r.flows = fd, port, map[socket.Path]*flow{}
	return r.SetPaused(false)
}

// SetPaused stops or resumes reading from clients. Replies pass either way.
func (r *Relay) SetPaused(paused bool) (err error) {
	switch {
	case paused && r.reading:
		r.Loop.Unwatch(r.fd, r.watch)
		r.reading = false
		r.Event(0) // what is queued may have no other reader
	case !paused && !r.reading:
		r.watch, err = r.Loop.Watch(r.fd, unix.EPOLLIN, r)
		r.reading = err == nil
	}
	return err
}

// Stop ends the flows, and leaves the socket to its owner.
func (r *Relay) Stop() {
	if r.reading {
		r.Loop.Unwatch(r.fd, r.watch)
	}
	for _, f := range r.flows {
		f.Expire()
	}
}

// Event implements loop.Watcher.
func (r *Relay) Event(uint32) {
	var path socket.Path
	for range datagramsPerTurn {
		n, errno := path.Receive(r.fd, r.Buffer)
		if errno != 0 {
			return
		}
		// A refusal is news of an earlier datagram, so this one is still ours to send.
		if f := r.flow(&path); f != nil && !f.send(r.Buffer[:n]) {
			if f = r.flow(&path); f != nil {
				f.send(r.Buffer[:n])
			}
		}
	}
}

// flow returns the one for a path, or nil if nothing serves it.
func (r *Relay) flow(path *socket.Path) *flow {
	local := netip.AddrPortFrom(path.LocalIP(), r.port)
	if f := r.flows[*path]; f != nil && r.Proxy.StillRoutes(local, path.PeerIP(), f.destination) {
		return f
	} else if f != nil {
		f.Expire()
	}
	destination, ok := r.Proxy.RouteFlow(local, path.PeerIP())
	if !ok {
		return nil
	}
	if len(r.flows) > 0 && (len(r.flows) >= r.MaxFlows || *r.Room <= 0 || r.Loop.ShortOfDescriptors()) {
		r.recent.Back().Value.(*flow).Expire()
	}
	f := &flow{relay: r, path: *path, destination: destination, timeout: r.timeoutAt(local)}
	if f.open() != nil {
		destination.Release()
		return nil
	}
	r.flows[*path], f.place = f, r.recent.PushFront(f)
	*r.Room--
	return f
}

func (r *Relay) timeoutAt(local netip.AddrPort) time.Duration {
	if port := r.Proxy.DatagramPort(local); port != nil && port.Policy != nil {
		return cmp.Or(port.Policy.UDPTimeout, r.Timeout)
	}
	return r.Timeout
}

func (f *flow) open() (err error) {
	l := f.relay.Loop
	if f.fd, err = socket.DialDatagrams(f.destination.Address()); err != nil {
		return err
	}
	if f.watch, err = l.Watch(f.fd, unix.EPOLLIN, f); err != nil {
		unix.Close(f.fd)
		return err
	}
	f.timer.Init(l, f)
	return nil
}

// send reports whether the flow goes on.
func (f *flow) send(datagram []byte) bool {
	_, errno := socket.Send(f.fd, datagram, nil, 0)
	return f.check(errno)
}

// check takes the result of a send or a receive, and reports whether the flow goes
// on. Other errors, such as a full queue, lose one datagram as any router may.
func (f *flow) check(errno unix.Errno) bool {
	r := f.relay
	if errno == unix.ECONNREFUSED || errno == unix.EHOSTUNREACH {
		f.destination.Unreachable(r.Loop.Now(), r.Loop.Now())
		f.Expire()
		return false
	}
	f.timer.After(f.timeout)
	r.recent.MoveToFront(f.place)
	return true
}

// Event passes on replies.
func (f *flow) Event(uint32) {
	r := f.relay
	for range datagramsPerTurn {
		n, errno := socket.Receive(f.fd, r.Buffer)
		if !f.check(errno) || errno != 0 {
			return
		}
		f.destination.Succeeded(r.Loop.Now())
		_ = f.path.Reply(r.fd, r.Buffer[:n])
	}
}

// Expire ends the flow.
func (f *flow) Expire() {
	r := f.relay
	if r.flows[f.path] != f {
		return
	}
	delete(r.flows, f.path)
	*r.Room++
	unix.Close(f.fd)
	r.Loop.Forget(f.watch)
	f.timer.Release()
	f.destination.Release()
	r.recent.Remove(f.place)
}

// Abandon implements loop.Abandoner.
func (f *flow) Abandon() { f.Expire() }
