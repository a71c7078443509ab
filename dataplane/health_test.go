package dataplane_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane"
)

func TestAnEndpointThatAnswersErrorsIsAvoided(t *testing.T) {
	erring := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	if seen := startGateway(t, everythingTo(erring, named(t, "good"))).tally(100); seen["good"] < 85 {
		t.Errorf("got %v", seen)
	}
}

func TestAnEndpointThatClientsGiveUpOnIsAvoided(t *testing.T) {
	var giveUp atomic.Pointer[context.CancelFunc]
	var lost atomic.Int32
	left := make(chan struct{}, 1)
	hung := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(_ http.ResponseWriter, r *http.Request) {
		lost.Add(1)
		time.Sleep(150 * time.Millisecond)
		(*giveUp.Load())()
		<-r.Context().Done()
		left <- struct{}{}
	})
	g := startGateway(t, everythingTo(hung, named(t, "good")))
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	for range 40 {
		ctx, cancel := context.WithCancel(t.Context())
		giveUp.Store(&cancel)
		if response, err := transport.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodGet, g.url("/"), nil))); err == nil {
			response.Body.Close()
		} else {
			<-left
		}
	}
	if lost.Load() > 10 {
		t.Errorf("the hung endpoint got %d requests of 40", lost.Load())
	}
}

// deafen has a socket drop every packet, as a dead host would.
func deafen(t *testing.T, fd uintptr) {
	drop := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}
	if err := unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: 1, Filter: &drop}); err != nil {
		t.Error(err)
	}
}

// plainListener is not MPTCP, whose sockets take no filter.
func plainListener(t *testing.T) *net.TCPListener {
	var options net.ListenConfig
	options.SetMultipathTCP(false)
	listener := must(options.Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener.(*net.TCPListener)
}

func TestAStalledDialMovesOn(t *testing.T) {
	dead := plainListener(t)
	_ = must(dead.SyscallConn()).Control(func(fd uintptr) { deafen(t, fd) })
	// With the connect limit alone, the silence limit would run out first.
	r := everythingTo(addressOf(dead), named(t, "good"))
	g := startGateway(t, r, func(o *dataplane.Options) {
		o.Limits.ConnectTimeout, o.Limits.SilenceTimeout = 10*time.Second, 9*time.Second
	})
	if seen := g.tally(4); seen["good"] != 4 {
		t.Errorf("got %v", seen)
	}
}

func TestARequestOnAConnectionToADeadHostEnds(t *testing.T) {
	listener, conns := plainListener(t), make(chan net.Conn, 2)
	server := &http.Server{Handler: http.NotFoundHandler(), ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
		conns <- conn
		return ctx
	}}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	g := startGateway(t, everythingTo(addressOf(listener)), workers(1),
		func(o *dataplane.Options) { o.Limits.ConnectTimeout = 500 * time.Millisecond })
	g.get("/")
	_ = must((<-conns).(*net.TCPConn).SyscallConn()).Control(func(fd uintptr) { deafen(t, fd) })
	if status, body := g.get("/"); status != http.StatusNotFound || len(conns) != 1 {
		t.Errorf("got %d %q, want the answer from a new connection", status, body)
	}
}

func TestALossAfterAQuietSpellIsNoDeadHost(t *testing.T) {
	listener := plainListener(t)
	g := startGateway(t, everythingTo(addressOf(listener)), func(o *dataplane.Options) { o.Limits.ConnectTimeout = time.Second })
	front := g.dial()
	_, _ = io.WriteString(front, expand("POST / HTTP/1.1|Host: a|Content-Length: 1||"))
	back := must(listener.AcceptTCP())
	defer back.Close()
	request, raw := must(http.ReadRequest(bufio.NewReader(back))), must(back.SyscallConn())
	// The loss spans the checkup at 3.2 s, which is the first past three connect limits.
	time.Sleep(2700 * time.Millisecond)
	_ = raw.Control(func(fd uintptr) { deafen(t, fd) })
	_, _ = io.WriteString(front, "x")
	time.Sleep(800 * time.Millisecond)
	_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_DETACH_FILTER, 0) })
	_ = back.SetReadDeadline(time.Now().Add(10 * time.Second))
	_, _ = io.Copy(io.Discard, request.Body)
	_, _ = io.WriteString(back, expand("HTTP/1.1 204 No Content||"))
	if status, err := bufio.NewReader(front).ReadString('\n'); status != expand("HTTP/1.1 204 No Content|") {
		t.Errorf("got %q (%v)", status, err)
	}
}
