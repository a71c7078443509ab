package dataplane_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link"
)

// pastGrace is long enough for a drain to give up on a silent client.
const pastGrace = link.DrainGrace + 200*time.Millisecond

// startShutdown returns once the loops are draining. The test ends after the engine.
func startShutdown(t *testing.T, engine *dataplane.Engine) {
	var running sync.WaitGroup
	running.Go(func() { shutDown(t, engine) })
	t.Cleanup(running.Wait)
	eventually(t, "the engine drains", engine.Draining)
}

// isLastResponse sends the rest of a request, and closes if the response says to.
func isLastResponse(t *testing.T, conn net.Conn, rest string) bool {
	t.Helper()
	_, _ = io.WriteString(conn, expand(rest))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("got %v, %v", response, err)
	}
	if response.Body.Close(); response.Close {
		conn.Close()
	}
	return response.Close
}

const wholeRequest = "GET / HTTP/1.1|Host: a||"

func TestRetireMovesClientsOffAndGoesOnServing(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "old")))
	idle, frames := g.dial(), g.dialFrames(t)
	isLastResponse(t, idle, wholeRequest)
	frames.request(1, "GET", true)
	frames.expect("HEADERS 1 200", "DATA 1 3 true")
	began := time.Now()
	g.Retire()
	frames.expect("GOAWAY 2147483647 NO_ERROR")
	g.apply(everythingTo(named(t, "new")))
	if _, body := g.get("/"); body != "new" || g.Ready() {
		t.Errorf("got %q, and Ready is %v", body, g.Ready())
	}
	for range 2 {
		returned := g.dial()
		eventually(t, "a client that came back is asked again", func() bool { return isLastResponse(t, returned, wholeRequest) })
	}
	if passed := time.Since(began); passed < dataplane.RetireAgain {
		t.Errorf("it was asked twice within %v", passed)
	}
	if !isLastResponse(t, idle, wholeRequest) {
		t.Error("the idle client was not asked")
	}
}

func TestARequestSurvivesAStallAtTheEndOfItsGrace(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "ok")))
	used, unused := g.dial(), g.dial()
	isLastResponse(t, used, wholeRequest)
	startShutdown(t, g.Engine)
	g.Hold(func() {
		_, _ = io.WriteString(used, "GET / HT")
		_, _ = io.WriteString(unused, "GET / HT")
		time.Sleep(pastGrace)
	})
	time.Sleep(pastGrace)
	for _, conn := range []net.Conn{used, unused} {
		if !isLastResponse(t, conn, "TP/1.1|Host: a||") {
			t.Error("the connection stays open")
		}
	}
}

func TestASlowReaderGetsItsGraceAfterItsResponse(t *testing.T) {
	g := startGateway(t, http1.routesTo(t, noiseBackend))
	conn := g.dial()
	_, _ = io.WriteString(conn, expand("GET /500000 HTTP/1.1|Host: a||"))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	startShutdown(t, g.Engine)
	time.Sleep(pastGrace)
	must(io.ReadAll(response.Body))
	if !isLastResponse(t, conn, "GET /2 HTTP/1.1|Host: a||") {
		t.Error("the connection stays open")
	}
}

func TestShutdownWaitsForATLSHandshake(t *testing.T) {
	g := https1.start(t, everythingTo(named(t, "ok")))
	conn := g.dialTLS("gateway", func(c *tls.Config) {
		c.VerifyConnection = func(tls.ConnectionState) error {
			startShutdown(t, g.Engine)
			time.Sleep(pastGrace)
			return nil
		}
	})
	if !isLastResponse(t, conn, wholeRequest) {
		t.Error("the connection stays open")
	}
}

func TestAnHTTP2RequestMayFollowTheAcknowledgement(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "ok")))
	p := g.dialFrames(t)
	defer p.conn.Close()
	p.request(1, "GET", true)
	p.expect("HEADERS 1 200", "DATA 1 2 true")
	startShutdown(t, g.Engine)
	p.expect("GOAWAY 2147483647 NO_ERROR", "PING")
	g.Hold(func() {
		_ = p.WritePing(true, [8]byte{})
		p.request(3, "GET", true)
	})
	for got := p.next(); got != "HEADERS 3 200"; got = p.next() {
		if got != "GOAWAY 3 NO_ERROR" {
			t.Fatalf("got %s", got)
		}
	}
}

// dialHalfOpen connects, but holds back the handshake's last ACK until the first
// write, or for a fifth of a second.
func dialHalfOpen(t *testing.T, port int) net.Conn {
	fd := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	file := os.NewFile(uintptr(fd), "client")
	defer file.Close()
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1)
	if err := unix.Connect(fd, &unix.SockaddrInet4{Addr: loopback.As4(), Port: port}); err != nil {
		t.Fatal(err)
	}
	conn := must(net.FileConn(file))
	_ = conn.SetDeadline(time.Now().Add(patience))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestShutdownWaitsForATCPHandshake(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode option) {
		engine := serving(t, everythingTo(named(t, "ok")).snapshot(config.Address{IP: loopback, Port: 80}), mode)
		conn := dialHalfOpen(t, 80)
		startShutdown(t, engine)
		time.Sleep(100 * time.Millisecond)
		if !isLastResponse(t, conn, wholeRequest) {
			t.Error("the connection stays open")
		}
	})
}

func TestShutdownRefusesRatherThanResets(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode option) {
		engine := serving(t, everythingTo(named(t, "ok")).snapshot(config.Address{IP: loopback, Port: 80}), mode)
		dialHalfOpen(t, 80) // keeps the sockets open for a while
		startShutdown(t, engine)
		expectServers(t, map[string]string{"127.0.0.1:80": "refused"})
	})
}

func TestShutdownPassesOnALateReply(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		server := must(net.ListenPacket("udp", "127.0.0.1:0"))
		defer server.Close()
		_ = server.SetDeadline(time.Now().Add(patience))
		engine := serving(t, both(named(t, "ok"), addressFrom(server), 53, netip.Addr{}))
		conn, reply := must(net.Dial("udp", "127.0.0.1:53")), make(chan []string, 1)
		defer conn.Close()
		go func() { reply <- askWithin(conn, "question", patience) }()
		_, flow, err := server.ReadFrom(make([]byte, 10))
		if err != nil {
			t.Fatal(err)
		}
		startShutdown(t, engine)
		time.Sleep(100 * time.Millisecond)
		must(server.WriteTo([]byte("answer"), flow))
		if got := <-reply; got[0] != "answer" {
			t.Errorf("got %q", got)
		}
	})
}
