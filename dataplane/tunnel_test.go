package dataplane_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
	"sluice.dev/sluice/matcher/cow"
)

func streamsTo(name string, backends ...config.Backend) *matcher.Hosts[*config.Rule] {
	return matcher.NewHosts(map[string]*config.Rule{name: {Backends: backends}})
}

func streamSnapshot(r *routes, address config.Address, backends ...config.Backend) *config.Snapshot {
	port := &config.Port{Address: address, Protocol: config.TCP, Listeners: matcher.NewHosts(map[string]*config.Listener{"": {Streams: streamsTo("", backends...)}})}
	if address.UDP {
		port.Protocol = config.UDP
	}
	return &config.Snapshot{Ports: []*config.Port{port}, Services: cow.From(r.services)}
}

func startTCP(t *testing.T, endpoints ...netip.AddrPort) *gateway {
	r := &routes{}
	g := startGateway(t, r)
	b := r.backend(1, endpoints...)
	g.Apply(streamSnapshot(r, config.Address{IP: loopback, Port: g.address.Port()}, b))
	return g
}

func TestTCPRoute(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startTCP(t, unusedAddress(t), addressOf(listener))
	connects := func(p *play) { p.peer(client) }
	for name, s := range map[string]script{
		"the client closes first": {client.sends("a"), client.halfCloses(), backend.gets("a"), backend.seesEOF(),
			backend.sends("b"), backend.closes(), client.gets("b"), client.seesEOF()},
		"the backend speaks and closes first": {connects, backend.sends("a"), backend.halfCloses(), client.gets("a"), client.seesEOF(),
			client.sends("b"), client.closes(), backend.gets("b"), backend.seesEOF()},
		"the client resets":  {client.sends("a"), backend.gets("a"), client.sends("b"), client.resets(), backend.gets("b"), backend.seesReset()},
		"the backend resets": {connects, backend.sends("a"), backend.resets(), client.gets("a"), client.seesReset()},
		"a stalled client":   {connects, floods(backend, client, "x")},
		"a stalled backend":  {floods(client, backend, "x")},
	} {
		t.Run(name, func(t *testing.T) { s.play(t, g, listener, 0) })
	}
	script{func(p *play) { p.gateway.Hold(func() { connects(p) }) }, client.seesReset()}.play(t, startTCP(t), nil, 0)
	eventually(t, "every connection is counted out", func() bool { return g.stats().Connections == 0 })
}

// serveEcho half-closes when its client has.
func serveEcho(listener net.Listener) netip.AddrPort {
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	return addressOf(listener)
}

func expectEcho(t *testing.T, conn interface {
	net.Conn
	CloseWrite() error
}, size int,
) {
	t.Helper()
	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.Copy(conn, noise(size))
		_ = conn.CloseWrite()
	})
	if got := digest(conn); got != digest(noise(size)) {
		t.Errorf("%d bytes came back as %s", size, got)
	}
	sending.Wait()
}

func TestTunnelsCarryEveryByte(t *testing.T) {
	plain := serveEcho(listenOn(t, "127.0.0.1:0"))
	secured := func(name string) netip.AddrPort {
		return serveEcho(tls.NewListener(listenOn(t, "127.0.0.1:0"), &tls.Config{Certificates: serverTLS(name).Certificates}))
	}
	r := everythingTo(named(t, "http"))
	again := r.backend(1, secured("backend"))
	r.services[again.Service].TLS = &config.BackendTLS{ServerName: "backend", Roots: trusted.pool}
	g := startGateway(t, r)
	g.applyListeners(r, map[string]*config.Listener{
		"*.through": {Streams: streamsTo("a.through", r.backend(1, secured("a.through")))},
		"ended":     {Streams: streamsTo("", r.backend(1, plain)), TLS: serverTLS("ended")},
		"again":     {Streams: streamsTo("", again), TLS: serverTLS("again")},
		"https":     {TLS: serverTLS("https")},
	})
	for _, size := range []int{1, 70_000, 30_000_000} {
		expectEcho(t, startTCP(t, plain).dial(), size)
		for _, name := range []string{"a.through", "ended", "again"} {
			expectEcho(t, g.dialTLS(name), size)
		}
	}
	if err := g.dialTLS("b.through").Handshake(); !errors.Is(err, io.EOF) || statusOver(g.dialTLS("https"), "https") != 200 {
		t.Errorf("a name without a route got %v, or HTTPS failed beside it", err)
	}
}

// serveDatagrams answers each with its name, the sender's port and the datagram.
func serveDatagrams(t *testing.T, name string) netip.AddrPort {
	conn := must(net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(loopback, 0))))
	t.Cleanup(func() { conn.Close() })
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			_, _ = conn.WriteToUDPAddrPort(fmt.Appendf(nil, "%s %d %s", name, from.Port(), buffer[:n]), from)
		}
	}()
	return addressFrom(conn)
}

// ask returns the three parts of the answer, or none after a short wait.
func ask(conn net.Conn, text string) (parts []string) { return askWithin(conn, text, time.Second) }

func askWithin(conn net.Conn, text string, wait time.Duration) (parts []string) {
	_ = conn.SetDeadline(time.Now().Add(wait))
	_, _ = io.WriteString(conn, text)
	buffer := make([]byte, 1<<16)
	n, err := conn.Read(buffer)
	if err != nil {
		return []string{"", "", err.Error()}
	}
	return strings.SplitN(string(buffer[:n]), " ", 3)
}

func TestUDPRoute(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		engine := startEngine(t, workers(2), steered, func(o *dataplane.Options) { o.Limits.Connections = 4 * 3 })
		apply := func(endpoints ...netip.AddrPort) {
			r := &routes{}
			b := r.backend(1, endpoints...)
			engine.Apply(streamSnapshot(r, config.Address{Port: 53, UDP: true}, b))
		}
		apply(serveDatagrams(t, "old"))
		// A connected socket takes replies only from the address that it sent to.
		var conns []net.Conn
		for _, address := range []string{"127.0.0.1:53", "127.0.0.2:53", "[::1]:53", "127.0.0.1:53"} {
			conn := must(net.Dial("udp", address))
			defer conn.Close()
			conns = append(conns, conn)
			first := ask(conn, "first")
			for _, text := range []string{"", strings.Repeat("x", 60000)} {
				if got := ask(conn, text); got[0] != "old" || got[1] != first[1] || got[2] != text {
					t.Errorf("%s: after %q, got %.40q", address, first, got)
				}
			}
		}
		if got := ask(conns[0], "again"); got[2] != "again" {
			t.Errorf("the flow that gave way got %q", got)
		}
		apply(netip.AddrPortFrom(loopback, 9), serveDatagrams(t, "new"))
		for _, conn := range conns {
			eventually(t, "the flow moves to the live endpoint", func() bool { return ask(conn, "x")[0] == "new" })
		}
		if other, err := net.ListenPacket("udp", ":53"); err == nil {
			other.Close()
			t.Error("another socket could share the port")
		}
		engine.Apply(&config.Snapshot{})
		must(net.ListenPacket("udp", ":53")).Close()
	})
}
