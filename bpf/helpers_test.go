package bpf_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
)

// patience is used up only by a failing test.
const patience = time.Minute

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(data)
	return data
}

// descriptor is valid until the socket is closed.
func descriptor(t testing.TB, socket syscall.Conn) (fd int) {
	t.Helper()
	raw, err := socket.SyscallConn()
	check(t, err)
	check(t, raw.Control(func(value uintptr) { fd = int(value) }))
	return fd
}

func newSocket(t testing.TB) int {
	t.Helper()
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	return fd
}

func listenWith(t testing.TB, multipath bool, network, address string) *net.TCPListener {
	t.Helper()
	var config net.ListenConfig
	config.SetMultipathTCP(multipath)
	listener, err := config.Listen(context.Background(), network, address)
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.(*net.TCPListener)
}

func listen(t testing.TB, address string) *net.TCPListener {
	t.Helper()
	return listenWith(t, false, "tcp", address)
}

// deferAccept keeps the listener's sockets from being established until data arrives.
func deferAccept(t testing.TB, listener *net.TCPListener) *net.TCPListener {
	t.Helper()
	check(t, unix.SetsockoptInt(descriptor(t, listener), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 600))
	return listener
}

// keep gives a new connection its deadline, and closes it with the test.
func keep(t testing.TB, conn net.Conn, err error) *net.TCPConn {
	t.Helper()
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(patience)))
	return conn.(*net.TCPConn)
}

func accept(t testing.TB, listener *net.TCPListener) *net.TCPConn {
	t.Helper()
	check(t, listener.SetDeadline(time.Now().Add(patience)))
	conn, err := listener.Accept()
	return keep(t, conn, err)
}

func dial(t testing.TB, dialer net.Dialer, address string) *net.TCPConn {
	t.Helper()
	dialer.Timeout = patience
	conn, err := dialer.Dial("tcp", address)
	return keep(t, conn, err)
}

func send(t testing.TB, to io.Writer, data []byte) {
	t.Helper()
	_, err := to.Write(data)
	check(t, err)
}

func expect(t testing.TB, from io.Reader, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(from, got)
	check(t, err)
	if !bytes.Equal(got, want) {
		t.Fatalf("%d bytes arrived changed or out of order", len(want))
	}
}

func expectEOF(t testing.TB, from io.Reader) {
	t.Helper()
	_, err := from.Read(make([]byte, 1))
	equal(t, "the end of the stream", err, io.EOF)
}

// await waits for a poll(2) event.
func await(t testing.TB, conn *net.TCPConn, event int16) {
	t.Helper()
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(descriptor(t, conn)), Events: event}}, int(patience.Milliseconds()))
		if err != unix.EINTR {
			equal(t, "sockets ready", n, 1)
			return
		}
	}
}

// rig is a fast path in a sandbox, with a backend's listener on loopback.
type rig struct {
	*bpf.FastPath
	t        *testing.T
	sandbox  *bpftest.Sandbox
	listener *net.TCPListener
}

func withRig(t *testing.T, body func(*rig)) {
	t.Helper()
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) { body(newRig(t, sandbox, "127.0.0.1:8000")) })
}

func newRig(t *testing.T, sandbox *bpftest.Sandbox, address string) *rig {
	t.Helper()
	return &rig{sandbox.FastPath(t), t, sandbox, listen(t, address)}
}

func (r *rig) expectBytes(toBackend, fromBackend int) {
	r.t.Helper()
	to, from, err := r.Bytes()
	check(r.t, err)
	equal(r.t, "bytes redirected to and from backends", [2]int{int(to), int(from)}, [2]int{toBackend, fromBackend})
}

func (r *rig) expectMapped(sockets int) {
	r.t.Helper()
	equal(r.t, "mapped sockets", r.Mapped(r.t), sockets)
}

// connection has both ends of a registered connection. As a reader and writer
// it is the engine, keeping to the Pair's protocol.
type connection struct {
	*bpf.Pair
	t               *testing.T
	engine, backend *net.TCPConn
}

// register returns a connection that is yet to be accepted and settled.
func (r *rig) register(dialer net.Dialer, address string, server bpf.ServerID) *connection {
	r.t.Helper()
	c := &connection{t: r.t}
	dialer.Control = func(_, _ string, raw syscall.RawConn) (err error) {
		check(r.t, raw.Control(func(fd uintptr) { c.Pair, err = r.Register(int(fd), server) }))
		return err
	}
	c.engine = dial(r.t, dialer, address)
	return c
}

func (r *rig) connectTo(listener *net.TCPListener, address string, server bpf.ServerID) *connection {
	r.t.Helper()
	c := r.register(net.Dialer{}, address, server)
	c.backend = accept(r.t, listener)
	c.Settle()
	return c
}

func (r *rig) connectAs(server bpf.ServerID) *connection {
	r.t.Helper()
	return r.connectTo(r.listener, r.listener.Addr().String(), server)
}

func (r *rig) connect() *connection {
	r.t.Helper()
	c := r.connectAs(bpf.ServerID{})
	equal(r.t, "paired", c.Paired(), true)
	return c
}

func (c *connection) Write(data []byte) (int, error) {
	c.Reserve(len(data))
	return c.engine.Write(data)
}

func (c *connection) Read(data []byte) (int, error) {
	n, err := c.engine.Read(data)
	c.Received(n)
	return n, err
}

// exchange passes a request and a response, each small enough for TCP's buffers.
func (c *connection) exchange(request, response int) {
	c.t.Helper()
	send(c.t, c, noise(request))
	expect(c.t, c.backend, noise(request))
	send(c.t, c.backend, noise(response))
	expect(c.t, c, noise(response))
	c.Answered()
}

func (c *connection) close() {
	c.engine.Close()
	c.Release()
	c.backend.Close()
}
