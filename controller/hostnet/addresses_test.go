package hostnet_test

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/controller/hostnet"
	"sluice.dev/sluice/controller/hostnet/leasetest"
)

func TestAddressesComeAndGo(t *testing.T) {
	withRig(t, func(r *rig) {
		p := r.start(all)
		r.equal("held", p.Held(), all)
		r.expectFenced(all)
		r.check(r.dial(r.neighbour.HostIPv4, 22))
		r.check(r.dial(r.neighbour.HostIPv6, 22))
		r.eventually("Changed was called", func() bool { return p.told.Load() == [2]int{len(all), 0} })

		p.Sync(nil)
		r.equal("held", p.Held(), "[]")
		r.expectNothingLeft()
		r.eventually("Changed was called again", func() bool { return p.told.Load() == [2]int{} })
	})
}

func TestSteeringOpensAPort(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start(all)
		steering, err := bpf.OpenSteering()
		r.check(err)
		defer steering.Close()
		for _, address := range all {
			var config net.ListenConfig
			config.SetMultipathTCP(false)
			listener, err := config.Listen(t.Context(), "tcp", map[bool]string{false: "127.0.0.1:0", true: "[::1]:0"}[address.Is6()])
			r.check(err)
			socket, err := listener.(*net.TCPListener).File()
			r.check(errors.Join(err, steering.SetSocket(int(socket.Fd()), address.Is6()), steering.Add(address, 80)))
			r.check(errors.Join(r.dial(address, 80), socket.Close(), listener.Close()))
		}
		r.expectFenced(all)
	})
}

func TestSyncNeedsNoAPIServer(t *testing.T) {
	withRig(t, func(r *rig) {
		p := r.open()
		p.client.SetAccess(leasetest.None)
		bpftest.WithCapabilities(t, []int{unix.CAP_BPF, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW}, func() { p.Sync(all) })
		r.equal("held", p.Held(), all)
		r.equal("refused", p.Refused(), "map[]")
		r.expectFenced(routed)
		r.expectLocalFor(time.Second, onLink, false)
	})
}

func TestOnLinkAddressNeedsRawSockets(t *testing.T) {
	withRig(t, func(r *rig) {
		p := r.open()
		bpftest.WithCapabilities(t, []int{unix.CAP_BPF, unix.CAP_NET_ADMIN}, func() { p.Sync(all) })
		refused := p.Refused()
		r.equal("refusals that name the capability", strings.Count(fmt.Sprint(refused), "CAP_NET_RAW"), len(onLink))
		r.expectFenced(routed)
	})
}

func TestAddressesThatTheNodeNeedsAreRefused(t *testing.T) {
	withRig(t, func(r *rig) {
		hop := func(ip string) *netlink.NexthopInfo { return &netlink.NexthopInfo{Gw: net.ParseIP(ip)} }
		r.check(netlink.RouteAdd(&netlink.Route{Gw: r.neighbour.IPv6.AsSlice(), Table: 100}))
		r.check(netlink.RouteAdd(&netlink.Route{Dst: r.addr("0.0.0.0/0").IPNet, MultiPath: []*netlink.NexthopInfo{hop("10.99.1.2"), hop("10.99.1.3")}}))
		r.check(netlink.AddrAdd(r.linkNamed("lo"), r.addr("198.51.100.1/24")))
		causes := map[string]string{
			"10.99.1.1": "node's own", "fd99:1::1": "node's own", "198.51.100.9": "already local",
			"10.99.1.255": "broadcast", "10.99.1.0": "subnet's own", "fd99:1::": "subnet's own",
			"10.99.1.2": "gateway", "10.99.1.3": "gateway", "fd99:1::2": "gateway",
			"127.0.0.9": "unicast", "0.0.0.0": "unicast", "ff02::1": "unicast", "::ffff:10.99.1.1": "unicast",
		}
		p := r.open()
		p.Sync(slices.Concat(routed, addresses(slices.Collect(maps.Keys(causes))...)))
		for address, cause := range causes {
			if err := p.Refused()[netip.MustParseAddr(address)]; !strings.Contains(fmt.Sprint(err), cause) {
				t.Errorf("%s: got %v, want %q", address, err, cause)
			}
		}
		r.equal("held", p.Held(), routed)
		r.expectFenced(routed)
		r.check(r.dial(r.neighbour.HostIPv4, 22))
		p.Sync(nil)
		r.check(r.dial(r.neighbour.HostIPv6, 22))
	})
}

func TestAddressThatTheNodeGainsIsGivenUp(t *testing.T) {
	withRig(t, func(r *rig) {
		wanted := []netip.Addr{onLink[0], routed[0]}
		p := r.start(wanted)
		own := []*netlink.Addr{r.addr("10.99.1.50/24"), r.addr("192.0.2.1/32")}
		for _, addr := range own {
			r.check(netlink.AddrAdd(r.link, addr))
		}
		r.eventually("both were refused", func() bool { return len(p.Refused()) == 2 && len(p.Held()) == 0 })
		for i, addr := range own {
			r.check(r.dial(wanted[i], 22))
			r.check(netlink.AddrDel(r.link, addr))
		}
		r.eventually("both were retried", func() bool { return len(p.Refused()) == 0 })
		r.awaitLocal(wanted, true)
		r.expectFenced(wanted)
	})
}

func TestWhatIsRemovedIsPutBack(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start(all)
		for _, address := range onLink {
			r.check(netlink.AddrDel(r.link, &netlink.Addr{IPNet: netlink.NewIPNet(address.AsSlice())}))
		}
		for _, address := range routed {
			r.check(netlink.RouteDel(&netlink.Route{Dst: netlink.NewIPNet(address.AsSlice()), Table: unix.RT_TABLE_LOCAL, Scope: netlink.SCOPE_NOWHERE}))
		}
		r.awaitLocal(all, true)
		r.expectFenced(all)
	})
}

func TestPoolAddressesAreNotTakenForTheNodes(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start(all)
		// As a DHCP client might. This leaves our address ahead of the node's.
		r.check(netlink.AddrDel(r.link, r.addr("10.99.1.1/24")))
		r.check(netlink.AddrAdd(r.link, r.addr("10.99.1.1/24")))
		r.eventually("the node's address came first", func() bool {
			listed, _ := netlink.AddrList(r.link, netlink.FAMILY_V4)
			return len(listed) == 2 && listed[0].IP.String() == "10.99.1.1"
		})
		r.check(netlink.RouteAdd(&netlink.Route{Gw: r.neighbour.IPv4.AsSlice()}))
		r.check(netlink.RouteAdd(&netlink.Route{Gw: r.neighbour.IPv6.AsSlice()}))
		for _, destination := range addresses("10.99.1.51", "192.0.2.2", "fd99:1::51", "2001:db8::2") {
			routes, err := netlink.RouteGet(destination.AsSlice())
			r.check(err)
			r.equal("source for "+destination.String(), routes[0].Src, map[bool]string{false: "10.99.1.1", true: "fd99:1::1"}[destination.Is6()])
		}
		listed, err := net.InterfaceAddrs()
		r.check(err)
		if text := fmt.Sprint(listed); strings.Contains(text, "192.0.2.") || strings.Contains(text, "2001:db8:") {
			t.Errorf("a routed address is on an interface: %s", text)
		}
	})
}

func TestRestartRecognisesOursEvenWithoutThePins(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start(all).Close()
		successor := r.open()
		r.expectFenced(routed)
		r.check(os.RemoveAll(r.pinDir + "/fence-v1-addresses"))
		successor.Sync(routed[:1])
		r.expectLocalFor(0, []netip.Addr{onLink[0], onLink[1], routed[1]}, false)
		r.equal("held", successor.Held(), routed[:1])
		r.expectFenced(routed[:1])
	})
}

func TestCleanup(t *testing.T) {
	withRig(t, func(r *rig) {
		r.check(hostnet.Cleanup(r.pinDir))
		r.start(all).Close()
		r.check(hostnet.Cleanup(r.pinDir))
		r.expectNothingLeft()
		r.check(r.dial(r.neighbour.HostIPv4, 22))
		r.check(r.dial(r.neighbour.HostIPv6, 22))
	})
}

func TestFailureRefusesOnlyNewAddresses(t *testing.T) {
	withRig(t, func(r *rig) {
		p := r.start(routed[:1])
		stuck, err := bpf.OpenFence(r.pinDir)
		r.check(err)
		defer stuck.Close()
		r.check(stuck.Edit(func(*bpf.FenceEditor) error {
			p.Sync(routed)
			r.equal("refused", slices.Collect(maps.Keys(p.Refused())), routed[1:])
			return nil
		}))
		r.eventually("it was retried", func() bool { return len(p.Refused()) == 0 })
		r.expectFenced(routed)
	})
}
