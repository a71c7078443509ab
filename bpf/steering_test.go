package bpf_test

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
)

var everyAddress netip.Addr

type steeringRig struct {
	*bpf.Steering
	t          *testing.T
	ipv4, ipv6 *net.TCPListener
}

func newSteeringRig(t *testing.T) *steeringRig {
	t.Helper()
	steering, err := bpf.OpenSteering()
	check(t, err)
	t.Cleanup(func() { check(t, steering.Close()) })
	s := &steeringRig{steering, t, listen(t, "127.0.0.1:0"), listen(t, "[::1]:0")}
	check(t, s.SetSocket(descriptor(t, s.ipv4), false))
	check(t, s.SetSocket(descriptor(t, s.ipv6), true))
	return s
}

func withSteering(t *testing.T, body func(*steeringRig)) {
	t.Helper()
	bpftest.Isolate(t, func(*bpftest.Sandbox) { body(newSteeringRig(t)) })
}

// expectCount checks how many assignments the action causes.
func (s *steeringRig) expectCount(want uint64, action func()) {
	s.t.Helper()
	before, err := s.Steered()
	check(s.t, err)
	action()
	after, err := s.Steered()
	check(s.t, err)
	equal(s.t, "assignments", after-before, want)
}

// expectServed checks that a connection reaches the listener with its address intact.
func expectServed(t *testing.T, client *net.TCPConn, listener *net.TCPListener) {
	t.Helper()
	server := accept(t, listener)
	equal(t, "local address", server.LocalAddr().String(), client.RemoteAddr().String())
	send(t, client, noise(10))
	expect(t, server, noise(10))
}

func (s *steeringRig) listenerFor(address string) *net.TCPListener {
	if netip.MustParseAddrPort(address).Addr().Is4() {
		return s.ipv4
	}
	return s.ipv6
}

func (s *steeringRig) expectSteered(addresses ...string) {
	s.t.Helper()
	for _, address := range addresses {
		s.expectCount(1, func() { expectServed(s.t, dial(s.t, net.Dialer{}, address), s.listenerFor(address)) })
	}
}

func (s *steeringRig) expectRefused(addresses ...string) {
	s.t.Helper()
	for _, address := range addresses {
		s.expectCount(0, func() {
			_, err := net.DialTimeout("tcp", address, patience)
			expectError(s.t, err, unix.ECONNREFUSED)
		})
	}
}

func TestSteeringFollowsAddAndRemove(t *testing.T) {
	withSteering(t, func(s *steeringRig) {
		for _, address := range []string{"127.0.0.2:80", "[::1]:80"} {
			ip := netip.MustParseAddrPort(address).Addr()
			s.expectRefused(address)
			check(t, s.Add(ip, 80))
			check(t, s.Add(ip, 80))
			s.expectSteered(address)
			s.expectRefused("127.0.0.3:80", "127.0.0.2:81", "[::1]:81")
			check(t, s.Remove(ip, 80))
			check(t, s.Remove(ip, 80))
			s.expectRefused(address)
		}
	})
}

func TestSteeringWildcards(t *testing.T) {
	withSteering(t, func(s *steeringRig) {
		check(t, s.Add(everyAddress, 80))
		check(t, s.Add(netip.IPv4Unspecified(), 84))
		check(t, s.Add(netip.IPv6Unspecified(), 86))
		s.expectSteered("127.0.0.1:80", "127.9.9.9:80", "[::1]:80", "127.0.0.1:84", "[::1]:86")
		s.expectRefused("127.0.0.1:81", "[::1]:84", "127.0.0.1:86")

		check(t, s.Add(netip.MustParseAddr("127.0.0.2"), 80))
		check(t, s.Remove(everyAddress, 80))
		s.expectSteered("127.0.0.2:80")
		s.expectRefused("127.0.0.1:80", "[::1]:80")
	})
}

func TestSteeringIsPerNamespace(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		s, peer := newSteeringRig(t), sandbox.NewPeer(t)
		check(t, s.Add(everyAddress, 80))
		for _, ip := range []netip.Addr{peer.HostIPv4, peer.HostIPv6} {
			address := netip.AddrPortFrom(ip, 80).String()
			s.expectCount(1, func() {
				client, err := peer.Dial(t, "tcp", address)
				expectServed(t, keep(t, client, err), s.listenerFor(address))
			})
		}
		s.expectRefused(netip.AddrPortFrom(peer.IPv4, 80).String())
	})
}

func TestSteeringLeavesOtherSocketsAlone(t *testing.T) {
	withSteering(t, func(s *steeringRig) {
		check(t, s.Add(everyAddress, 80))
		other := listen(t, "127.0.0.1:81")
		udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 80})
		check(t, err)
		defer udp.Close()
		s.expectCount(0, func() {
			expectServed(t, dial(t, net.Dialer{}, "127.0.0.1:81"), other)
			_, err := udp.WriteTo(noise(10), udp.LocalAddr())
			check(t, err)
			expect(t, udp, noise(10))
		})
	})
}

func TestSteeringPassesWithoutASocket(t *testing.T) {
	withSteering(t, func(s *steeringRig) {
		bound := listen(t, "127.0.0.1:80")
		check(t, s.Add(everyAddress, 80))
		s.expectSteered("127.0.0.1:80")
		check(t, s.ipv4.Close())
		s.expectCount(0, func() { expectServed(t, dial(t, net.Dialer{}, "127.0.0.1:80"), bound) })
	})
}

func TestNewestSteeringWins(t *testing.T) {
	withSteering(t, func(older *steeringRig) {
		newer := newSteeringRig(t)
		check(t, newer.Add(everyAddress, 80))
		check(t, older.Add(everyAddress, 80))
		newer.expectSteered("127.0.0.1:80")
		check(t, older.Promote())
		older.expectSteered("127.0.0.1:80")
		check(t, newer.Promote())
		newer.expectSteered("127.0.0.1:80")
		check(t, newer.Close())
		older.expectSteered("127.0.0.1:80")
	})
}

func TestSteeringDatagrams(t *testing.T) {
	withSteering(t, func(s *steeringRig) {
		for _, ip := range []netip.Addr{netip.MustParseAddr("127.0.0.2"), netip.IPv6Loopback()} {
			bind := func(port uint16) *net.UDPConn {
				conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, port)))
				check(t, err)
				t.Cleanup(func() { conn.Close() })
				return conn
			}
			bound, chosen := bind(53), bind(54)
			expectAt := func(receiver *net.UDPConn) {
				_, err := bound.WriteTo(noise(10), bound.LocalAddr())
				check(t, err)
				expect(t, receiver, noise(10))
			}
			check(t, s.AddUDP(ip, 53, descriptor(t, chosen)))
			s.expectCount(0, func() { expectAt(chosen) })
			s.expectRefused(bound.LocalAddr().String())
			check(t, s.RemoveUDP(ip, 53))
			check(t, s.RemoveUDP(ip, 53))
			expectAt(bound)
		}
	})
}

func TestSteeringNamesBadInput(t *testing.T) {
	withSteering(t, func(s *steeringRig) {
		idle := newSocket(t)
		defer unix.Close(idle)
		var overflow error
		for port := uint16(1); port != 0 && overflow == nil; port++ {
			overflow = s.Add(everyAddress, port)
		}
		for want, err := range map[string]error{
			"another address family": s.SetSocket(descriptor(t, s.ipv4), true),
			"not listening":          s.SetSocket(idle, false),
			"not plain TCP":          s.SetSocket(descriptor(t, listenWith(t, true, "tcp", "127.0.0.1:0")), false),
			"bad file descriptor":    s.SetSocket(-1, false),
			"port 0":                 s.Add(everyAddress, 0),
			"limit of 65536":         overflow,
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got error %v, want one with %q", err, want)
			}
		}
		s.expectSteered("127.0.0.1:80")
	})
}
