package dataplane

import (
	"errors"
	"math"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/socket"
	"sluice.dev/sluice/dataplane/udp"
)

const (
	// acceptsPerTurn keeps a flood of connections from stalling those that we have.
	acceptsPerTurn = 32
	// acceptPause follows a lack of descriptors or memory. New connections wait
	// in the kernel's queue meanwhile.
	acceptPause = 50 * time.Millisecond
)

// acceptors is the listen.Acceptor that has every loop watch each TCP socket, and one
// loop each UDP socket.
type acceptors struct{ *Engine }

// reader is one loop's reader of a listening socket.
type reader interface {
	SetPaused(paused bool) error
	Stop()
}

func (a acceptors) StartAccepting(fd int, address config.Address) error {
	return a.onEachWorker(func(w *worker) error {
		if !address.UDP {
			l := &listener{worker: w, fd: fd}
			l.pause.Init(w.loop, l)
			w.listeners[fd] = l
			return l.startWatching()
		}
		if w != a.workers[fd%len(a.workers)] {
			return nil
		}
		limits := a.options.Limits
		relay := &udp.Relay{
			Loop: w.loop, Proxy: w.Proxy, Buffer: w.datagram, Timeout: limits.UDPTimeout, MaxFlows: max(limits.Connections/4, 1), Room: &w.share.Flows,
		}
		err := relay.Start(fd, address.Port)
		if err == nil {
			w.listeners[fd] = relay
		}
		return err
	})
}

func (a acceptors) SetPaused(fd int, paused bool) error {
	return a.onEachWorker(func(w *worker) error {
		if l := w.listeners[fd]; l != nil {
			return l.SetPaused(paused)
		}
		return nil
	})
}

func (a acceptors) StopAccepting(fd int) {
	_ = a.onEachWorker(func(w *worker) error {
		if l := w.listeners[fd]; l != nil {
			delete(w.listeners, fd)
			l.Stop()
		}
		return nil
	})
}

// onEachWorker runs f on every loop, and waits. The loops must be running.
func (e *Engine) onEachWorker(f func(*worker) error) (err error) {
	results := make(chan error, len(e.workers))
	for _, w := range e.workers {
		w.loop.Post(func() {
			result := errPanicked
			defer func() { results <- result }()
			result = f(w)
		})
	}
	for range e.workers {
		err = errors.Join(err, <-results)
	}
	return err
}

// listener is one loop's view of a listening socket.
type listener struct {
	worker   *worker
	fd       int
	watch    loop.Watch
	watching bool
	pause    loop.Timer
}

func (l *listener) startWatching() (err error) {
	l.watch, err = l.worker.loop.Watch(l.fd, unix.EPOLLIN|unix.EPOLLEXCLUSIVE, l)
	l.watching = err == nil
	return err
}

func (l *listener) stopWatching() {
	if l.watching {
		l.watching = false
		l.worker.loop.Unwatch(l.fd, l.watch)
	}
}

// SetPaused cannot fail, as Expire keeps trying.
func (l *listener) SetPaused(paused bool) error {
	if l.Stop(); !paused {
		l.Expire()
	}
	return nil
}

// Stop takes what is already queued. It does that last, as the kernel may have woken
// this loop for a connection in place of another process's.
func (l *listener) Stop() {
	l.stopWatching()
	l.accept(math.MaxUint16) // the longest that the queue can be
	l.pause.Release()
}

// Event implements loop.Watcher.
func (l *listener) Event(uint32) { l.accept(acceptsPerTurn) }

func (l *listener) accept(most int) {
	for range most {
		switch fd, local, remote, errno := socket.Accept(l.fd); errno {
		case 0:
			l.worker.admit(fd, local, remote)
		case unix.EAGAIN:
			return
		case unix.EMFILE, unix.ENFILE, unix.ENOBUFS, unix.ENOMEM:
			l.stopWatching()
			l.pause.After(acceptPause)
			return
		} // any other error concerns one connection, which is gone
	}
}

// Expire ends a pause.
func (l *listener) Expire() {
	if l.startWatching() != nil {
		l.pause.After(acceptPause)
	}
}
