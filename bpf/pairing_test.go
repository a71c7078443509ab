package bpf_test

import (
	"net"
	"net/netip"
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

func TestPairsWithEveryKindOfListener(t *testing.T) {
	for name, kind := range map[string]struct {
		multipath            bool
		network, bind, reach string
	}{
		"IPv4":                  {false, "tcp4", "127.0.0.1:80", "127.0.0.1:80"},
		"IPv6":                  {false, "tcp6", "[::1]:80", "[::1]:80"},
		"dual-stack over IPv4":  {false, "tcp", "[::]:80", "127.0.0.2:80"},
		"dual-stack over IPv6":  {false, "tcp", "[::]:80", "[::1]:80"},
		"MPTCP":                 {true, "tcp4", "127.0.0.1:80", "127.0.0.1:80"},
		"dual-stack with MPTCP": {true, "tcp", "[::]:80", "127.0.0.1:80"},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				listener := listenWith(t, kind.multipath, kind.network, kind.bind)
				protocol, err := unix.GetsockoptInt(descriptor(t, listener), unix.SOL_SOCKET, unix.SO_PROTOCOL)
				check(t, err)
				equal(t, "listening with MPTCP", protocol == unix.IPPROTO_MPTCP, kind.multipath)

				c := r.connectTo(listener, kind.reach, bpf.ServerID{})
				c.exchange(100, 2000)
				r.expectBytes(100, 2000)
				r.expectMapped(2)
				c.close()
				r.expectMapped(0)
			})
		})
	}
}

func TestPairsAcrossVeth(t *testing.T) {
	withRig(t, func(r *rig) {
		pod := r.sandbox.NewPeer(t)
		listener := pod.Listen(t, "tcp", ":80").(*net.TCPListener)
		for _, ip := range []netip.Addr{pod.IPv4, pod.IPv6} {
			r.connectTo(listener, netip.AddrPortFrom(ip, 80).String(), bpf.ServerID{}).exchange(100, 2000)
		}
		r.expectBytes(200, 4000)
	})
}

func TestUnregisteredSocketsAreUntouched(t *testing.T) {
	withRig(t, func(r *rig) {
		client := dial(t, net.Dialer{}, r.listener.Addr().String())
		server := accept(t, r.listener)
		send(t, client, noise(100))
		expect(t, server, noise(100))
		r.expectMapped(0)
		r.expectBytes(0, 0)
	})
}

func TestDeferredAcceptStaysOnTCP(t *testing.T) {
	for name, settle := range map[string]bool{"settled": true, "settled by writing": false} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				c := r.register(net.Dialer{}, deferAccept(t, r.listener).Addr().String(), bpf.ServerID{})
				r.expectMapped(1)
				if settle {
					equal(t, "settled as a pair", c.Settle(), false)
				}
				send(t, c.engine, noise(10))
				c.backend = accept(t, r.listener)
				expect(t, c.backend, noise(10))
				c.exchange(100, 2000)

				equal(t, "paired, stopped, drained", [3]bool{c.Paired(), c.Stopped(), c.Drained()}, [3]bool{false, false, true})
				equal(t, "server", c.Server(), bpf.ServerID{})
				r.expectMapped(0)
				r.expectBytes(0, 0)
			})
		})
	}
}

func TestSameAddressesInAnotherNamespaceDoNotPair(t *testing.T) {
	withRig(t, func(r *rig) {
		address := deferAccept(t, r.listener).Addr().String()
		from := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 9000}}
		waiting := r.register(from, address, bpf.ServerID{})
		check(t, waiting.PointEveryHintHere())

		r.sandbox.NewPeer(t).Do(t, func() {
			listener := listen(t, address)
			client := dial(t, from, address)
			send(t, accept(t, listener), noise(100))
			expect(t, client, noise(100))
		})
		equal(t, "paired", waiting.Paired(), false)
		r.expectMapped(1)
		r.expectBytes(0, 0)
	})
}

func TestSettleRacesWithTheHandshake(t *testing.T) {
	withRig(t, func(r *rig) {
		paired := 0
		for round := range 500 {
			fd := newSocket(t)
			pair, err := r.Register(fd, bpf.ServerID{})
			check(t, err)
			var settling sync.WaitGroup
			settling.Go(func() {
				for range round {
					runtime.Gosched() // each round lands a little later in the handshake
				}
				pair.Settle()
			})
			check(t, unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: 8000}))
			backend := accept(t, r.listener)
			settling.Wait()

			if pair.Settle() {
				paired++
				r.expectMapped(2)
			} else {
				r.expectMapped(0)
			}
			_, err = unix.Write(fd, noise(1))
			check(t, err)
			expect(t, backend, noise(1))
			unix.Close(fd)
			backend.Close()
			pair.Release()
		}
		r.expectBytes(paired, 0)
		t.Logf("%d of 500 paired", paired)
	})
}

func TestProofEndsWithTheListener(t *testing.T) {
	for name, multipath := range map[string]bool{"TCP": false, "MPTCP": true} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				proven := r.connect().Server()
				r.connectAs(proven).exchange(1, 2)
				r.expectBytes(1, 2)

				r.listener.Close()
				r.listener = listenWith(t, multipath, "tcp", r.listener.Addr().String())
				r.connectAs(proven).exchange(10, 20)
				r.expectBytes(1, 2)
				r.expectMapped(4)

				r.connectAs(r.connect().Server()).exchange(100, 200)
				r.expectBytes(101, 202)
			})
		})
	}
}

func TestProofDoesNotCrossNamespaces(t *testing.T) {
	withRig(t, func(r *rig) {
		proven := r.connect().Server()
		pod := r.sandbox.NewPeer(t)
		listener := pod.Listen(t, "tcp", ":8000").(*net.TCPListener)
		r.connectTo(listener, netip.AddrPortFrom(pod.IPv4, 8000).String(), proven).exchange(10, 20)
		r.expectBytes(0, 0)
	})
}

func TestTwoFastPathsShareACgroup(t *testing.T) {
	withRig(t, func(first *rig) {
		early := first.connect()
		second := newRig(t, first.sandbox, "127.0.0.1:8001")
		second.listener = first.listener
		second.connect().exchange(10, 20)
		early.exchange(1, 2)
		second.expectBytes(10, 20)

		check(t, second.Close())
		first.connectAs(early.Server()).exchange(100, 200)
		first.expectBytes(101, 202)
	})
}
