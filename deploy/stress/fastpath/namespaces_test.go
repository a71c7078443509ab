//go:build e2e

package fastpath

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/rig"
	"sluice.dev/sluice/deploy/stress/wire"
)

const loopbackBackend = "127.0.0.1:" + rig.BackendHTTPPort

// twins copies each of a server's connections into another namespace, with the same
// addresses and ports, and keeps other bytes moving on the copy while the original lasts.
type twins struct {
	pod
	open    sync.Map // of the originals, to a channel that closes with each
	running sync.WaitGroup
	made    atomic.Int32
}

func (w *twins) follow(original net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		closed := make(chan struct{})
		w.open.Store(original, closed)
		w.running.Go(func() {
			if err := w.mirror(original.LocalAddr(), original.RemoteAddr(), closed); err != nil {
				w.t.Errorf("the twin of %v: %v", original.RemoteAddr(), err)
			}
		})
	case http.StateClosed, http.StateHijacked:
		closed, _ := w.open.LoadAndDelete(original)
		close(closed.(chan struct{}))
	}
}

func (w *twins) mirror(server, client net.Addr, closed <-chan struct{}) (err error) {
	var conn *net.TCPConn
	w.Do(w.t, func() { conn, err = net.DialTCP("tcp", client.(*net.TCPAddr), server.(*net.TCPAddr)) })
	if err != nil {
		return err
	}
	defer conn.Close()
	for seed := uint64(w.made.Add(1)) << 32; err == nil; seed++ {
		err = errors.Join(conn.SetLinger(0), conn.SetDeadline(time.Now().Add(rig.Patience)), echo(conn, seed))
		select {
		case <-closed:
			return err
		case <-time.After(5 * time.Millisecond):
		}
	}
	return err
}

func echo(conn net.Conn, seed uint64) error {
	if _, err := io.Copy(conn, wire.Random(seed, 500)); err != nil {
		return err
	}
	return wire.Expect(conn, wire.Random(seed, 500))
}

func TestSameAddressesAndPortsInTwoNamespaces(t *testing.T) {
	inSite(t, func(s *site) {
		w := &twins{pod: s.newPod()}
		go serveEach(w.Listen(t, "tcp", loopbackBackend), func(conn net.Conn) { _, _ = io.Copy(conn, conn) }) // the client checks
		listener, err := net.Listen("tcp", loopbackBackend)
		rig.Must(t, err)
		server := &http.Server{Handler: http.HandlerFunc(respond), ConnState: w.follow}
		go func() { _ = server.Serve(listener) }() // until Close
		defer w.running.Wait()
		defer server.Close()

		s.route("127.0.0.1")
		fast := s.prove(true)
		s.compareWithTCP(fast, fmt.Sprintf("; %d connections had a twin", w.made.Load()))
	})
}

// take gives the pod an address, wherever that was before.
func (p pod) take(address string) {
	p.Do(p.t, func() { output(p.t, "ip", "address", "add", address, "dev", "eth0") })
	output(p.t, "ip", "route", "replace", address, "via", p.IPv4.String())
}

// Sluice is not told of the change, as the endpoint looks the same throughout.
func TestAddressPassesToAPodThatSplices(t *testing.T) {
	const address = "10.98.0.1"
	inSite(t, func(s *site) {
		s.script = newScript(len(s.script), proxyEndings)
		first, splicer := s.newPod(), s.newPod()
		first.take(address)
		proven := serveGo(t, first.listen(), respond)
		s.route(address)
		s.prove(true)

		splicer.serveForwarder()
		proven.Close()
		splicer.take(address)
		refusals := s.probes(false)
		inherited := s.play() // at once, with the old pod's proof still held
		s.requirePath(inherited, false)
		s.awaitProbes(false, refusals+1)
		s.compareWithTCP(inherited, "; kept on TCP, as the new pod splices")
	})
}
