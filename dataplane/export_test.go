package dataplane

import (
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/udp"
)

// Quiesce returns once every loop has dealt with what was already on its sockets.
func (e *Engine) Quiesce() {
	for range 2 {
		for _, w := range e.workers {
			if turned := make(chan struct{}); w.loop.Post(func() { close(turned) }) {
				<-turned
			}
		}
	}
}

const RetireAgain = retireAgain

// Draining reports whether Shutdown has reached the first loop.
func (e *Engine) Draining() bool {
	draining := make(chan bool, 1)
	return !e.workers[0].loop.Post(func() { draining <- e.workers[0].draining }) || <-draining
}

// Hold runs f while the first loop stands still.
func (e *Engine) Hold(f func()) {
	held, released := make(chan struct{}), make(chan struct{})
	e.workers[0].loop.Post(func() {
		close(held)
		<-released
	})
	<-held
	defer close(released)
	f()
}

// FillFastPath takes every slot, until the result is called.
func (e *Engine) FillFastPath() (release func()) {
	var pairs []*bpf.Pair
	for {
		fd, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		pair, err := e.kernel.fastPath.Register(fd, bpf.ServerID{})
		if unix.Close(fd); err != nil {
			break
		}
		pairs = append(pairs, pair)
	}
	return func() {
		for _, pair := range pairs {
			pair.Release()
		}
	}
}

// OnEachLoop runs f on every loop, and waits.
func (e *Engine) OnEachLoop(f func(*loop.Loop)) error {
	return e.onEachWorker(func(w *worker) error {
		f(w.loop)
		return nil
	})
}

// Interpose puts something between the codecs and the proxy, for new connections.
func (e *Engine) Interpose(wrap func(message.Handler) message.Handler) {
	_ = e.onEachWorker(func(w *worker) error {
		w.greeter.Handler = wrap(w)
		return nil
	})
}

// BreakRelays makes the UDP relays panic at any datagram from a client, or mends them.
func (e *Engine) BreakRelays(broken bool) {
	_ = e.onEachWorker(func(w *worker) error {
		for _, l := range w.listeners {
			if relay, ok := l.(*udp.Relay); ok {
				if relay.Proxy = w.Proxy; broken {
					relay.Proxy = nil
				}
			}
		}
		return nil
	})
}

// SpareDescriptors is how many the loops may still use.
func (e *Engine) SpareDescriptors() int64 { return e.descriptors.Load() }
