package dataplane

import (
	"net/http"
	"net/netip"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/http1"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/proxy"
	"sluice.dev/sluice/dataplane/upstream"
)

// maxRefusing is how many connections beyond the limit may be hearing why.
const maxRefusing = 64

var tooManyConnections = message.Failure{Status: http.StatusServiceUnavailable, Reason: "connection limit exceeded"}

// worker is one event loop with all that belongs to it.
type worker struct {
	*proxy.Proxy
	engine *Engine
	loop   *loop.Loop
	codec  *http1.Codec
	dialer *upstream.Dialer

	listeners map[int]*listener
	rival     int // the last worker that a new connection was offered to
	draining  bool

	connections atomic.Int32
	accepted    atomic.Uint64
}

func (e *Engine) startWorkers() error {
	for i := range e.options.Workers {
		l, err := loop.New()
		if err != nil {
			return err
		}
		w := &worker{engine: e, loop: l, codec: http1.NewCodec(l, e.options.Limits), listeners: map[int]*listener{}}
		w.dialer = &upstream.Dialer{Loop: l, Index: i, Codec: w.codec, Prover: e.kernel.prover}
		w.Proxy = proxy.New(w.dialer, e.options.Limits, &e.routing)
		e.workers = append(e.workers, w)
		e.running.Go(l.Run)
	}
	return nil
}

// admit gives a new connection to this worker or a less busy one. The kernel
// would favour whichever loop is awake, and clients keep connections for hours.
func (w *worker) admit(fd int, local, remote netip.AddrPort) {
	e := w.engine
	w.accepted.Add(1)
	excess := e.connections.Add(1) - int64(e.options.Limits.Connections)
	w.rival = (w.rival + 1) % len(e.workers)
	taker := e.workers[w.rival]
	if taker.connections.Load() >= w.connections.Load() {
		taker = w
	}
	taker.connections.Add(1)
	client := message.Client{Local: local, IP: remote.Addr().String(), Scheme: "http"}
	switch {
	case excess > maxRefusing || e.routing.Load().Port(local) == nil:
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
	downstream, err := w.codec.Serve(fd, client, w)
	switch {
	case err != nil:
		w.Disconnected()
	case refuse:
		downstream.Fail(tooManyConnections)
	case w.draining:
		downstream.Drain()
	}
}

// Disconnected implements http1.Server.
func (w *worker) Disconnected() {
	w.connections.Add(-1)
	w.engine.connections.Add(-1)
}

// reconfigured lets go of what the current snapshot no longer has.
func (w *worker) reconfigured(retired []*upstream.Endpoint, portsMoved bool) {
	w.Reconfigured()
	w.dialer.Evict(retired)
	if portsMoved {
		routing := w.engine.routing.Load()
		w.drainIf(func(client *message.Client) bool { return routing.Port(client.Local) == nil })
	}
}

func (w *worker) drain() {
	w.draining = true
	w.drainIf(func(*message.Client) bool { return true })
}

func (w *worker) drainIf(unwanted func(*message.Client) bool) {
	w.loop.EachConn(func(c *loop.Conn) {
		if downstream, ok := c.Owner().(*http1.Downstream); ok && unwanted(downstream.Client()) {
			downstream.Drain()
		}
	})
}
