package dataplane

import (
	"net/http"
	"net/netip"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/greet"
	"sluice.dev/sluice/dataplane/http1"
	"sluice.dev/sluice/dataplane/http2"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/memory"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/proxy"
	"sluice.dev/sluice/dataplane/upstream"
)

var tooManyConnections = message.Failure{Status: http.StatusServiceUnavailable, Reason: "connection limit exceeded"}

// worker is one event loop with all that belongs to it.
type worker struct {
	*proxy.Proxy
	engine  *Engine
	loop    *loop.Loop
	greeter *greet.Greeter
	dialer  *upstream.Dialer
	share   *memory.Share

	listeners  map[int]reader
	datagram   []byte // the buffer of all the UDP relays
	rival      int    // the last worker that a new connection was offered to
	draining   bool
	retirement retirement

	connections atomic.Int32
	accepted    atomic.Uint64
	shedding    atomic.Bool
	makingRoom  atomic.Bool
}

func (e *Engine) startWorkers() error {
	limits, tickets, tallies := e.options.Limits, greet.NewTickets(), new(greet.Tallies)
	options := loop.Options{
		Patience: limits.SilenceTimeout, HandshakeSlots: make(chan struct{}, e.options.Workers), Descriptors: &e.descriptors, Panicked: e.panicked,
	}
	e.budget = memory.NewBudget(limits.Memory, e.options.Workers, e.log)
	for i := range e.options.Workers {
		l, err := loop.New(options)
		if err != nil {
			return err
		}
		w := &worker{engine: e, loop: l, listeners: map[int]reader{}, datagram: make([]byte, 1<<16)}
		w.retirement.worker = w
		w.retirement.timer.Init(l, &w.retirement)
		w.dialer = &upstream.Dialer{
			Loop: l, Index: i, Limits: limits, HTTP1: http1.NewCodec(limits), HTTP2: http2.NewCodec(l, limits),
			Prover: e.kernel.prover, ShedAll: e.shedIdle,
		}
		w.Proxy = proxy.New(w.dialer, &e.routing, &e.shared)
		w.greeter = &greet.Greeter{
			Loop: l, Limits: limits, Routing: &e.routing, Tickets: tickets, Tallies: tallies,
			HTTP1: w.dialer.HTTP1, HTTP2: w.dialer.HTTP2, Proxy: w.Proxy, Handler: w,
		}
		w.share, l.OnForget = e.budget.Govern(l, w), w.forget
		e.workers = append(e.workers, w)
		e.running.Go(l.Run)
	}
	return nil
}

// Held implements memory.Spare.
func (w *worker) Held() int { return w.Proxy.Held() + w.dialer.HTTP1.Held() + w.dialer.HTTP2.Held() }

func (w *worker) forget() {
	w.Forget()
	w.dialer.HTTP1.Forget()
	w.dialer.HTTP2.Forget()
}

// shedIdle has every loop give up its idle connections to backends.
func (e *Engine) shedIdle() {
	for _, w := range e.workers {
		if w.shedding.CompareAndSwap(false, true) {
			w.loop.Post(func() {
				w.shedding.Store(false)
				w.dialer.Shed()
			})
		}
	}
}

// makeRoom keeps connections that ask for nothing from shutting out new ones.
func (e *Engine) makeRoom(n int) {
	for _, w := range e.workers {
		if w.makingRoom.CompareAndSwap(false, true) {
			w.loop.Post(func() {
				w.makingRoom.Store(false)
				w.share.MakeRoom(n/len(e.workers)+1, tooManyConnections)
			})
		}
	}
}

// admit gives a new connection to this worker or a less busy one. The kernel
// would favour whichever loop is awake, and clients keep connections for hours.
func (w *worker) admit(fd int, local, remote netip.AddrPort) {
	e := w.engine
	w.accepted.Add(1)
	if w.loop.ShortOfDescriptors() {
		w.dialer.Shed()
		e.shedIdle()
	}
	// A few connections beyond a limit are told why. The reserve has room for them.
	excess := max(e.connections.Add(1)-int64(e.options.Limits.Connections), -e.descriptors.Load())
	w.rival = (w.rival + 1) % len(e.workers)
	taker := e.workers[w.rival]
	if taker.connections.Load() >= w.connections.Load() {
		taker = w
	}
	taker.connections.Add(1)
	if margin := e.options.Limits.Connections / 16; excess > -int64(margin) {
		e.makeRoom(margin)
	}
	client := message.Client{Local: local, Remote: remote, IP: remote.Addr().String()}
	switch {
	case excess > int64(reservedDescriptors()/2):
		w.greeter.RecordOverflow(local)
		taker.reject(fd)
	case taker == w:
		w.serve(fd, client, excess > 0)
	case !taker.loop.Post(func() { taker.serve(fd, client, excess > 0) }):
		taker.reject(fd)
	}
}

func (w *worker) reject(fd int) {
	unix.Close(fd)
	w.Disconnected()
}

func (w *worker) serve(fd int, client message.Client, refuse bool) {
	var refusal message.Failure
	if refuse {
		refusal = tooManyConnections
	}
	if greeting := w.greeter.Greet(fd, client, refusal); greeting != nil && w.draining {
		greeting.Drain()
	}
}

// Disconnected implements message.Handler.
func (w *worker) Disconnected() {
	w.connections.Add(-1)
	w.engine.connections.Add(-1)
}

// reconfigured lets go of what the current snapshot no longer has.
func (w *worker) reconfigured(retired []*upstream.Endpoint, portsChanged bool) {
	w.Reconfigured()
	w.dialer.Evict(retired)
	if portsChanged {
		w.greeter.Reconfigured()
		routing := w.engine.routing.Load()
		w.drainIf(func(client *message.Client) bool { return client.Scheme != "" && !routing.Welcomes(client) })
	}
}

func (w *worker) drain() {
	w.draining = true
	w.drainIf(func(*message.Client) bool { return true })
}

func (w *worker) drainIf(unwanted func(*message.Client) bool) {
	w.loop.EachConn(func(c *loop.Conn) {
		if drainer, ok := c.Owner().(greet.Drainer); ok && unwanted(drainer.Client()) {
			drainer.Drain()
		}
	})
}
