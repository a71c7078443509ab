package bpftest

import (
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Peer is a further network namespace, joined to the sandbox's by veth as a pod
// is to its node. Sockets made in it are still in the sandbox's cgroup.
type Peer struct {
	// IPv4 and IPv6 are the peer's own addresses.
	IPv4, IPv6 netip.Addr
	// HostIPv4 and HostIPv6 are the sandbox's addresses on the link to it.
	HostIPv4, HostIPv6 netip.Addr

	namespace netns.NsHandle
}

var peersMade atomic.Uint32

// NewPeer makes a namespace that lasts until the test ends.
func (*Sandbox) NewPeer(t testing.TB) *Peer {
	t.Helper()
	n := peersMade.Add(1)
	address := func(format string) netip.Addr { return netip.MustParseAddr(fmt.Sprintf(format, n)) }
	p := &Peer{
		HostIPv4: address("10.99.%d.1"), HostIPv6: address("fd99:%d::1"),
		IPv4: address("10.99.%d.2"), IPv6: address("fd99:%d::2"),
	}
	away(t, func() {
		var err error
		p.namespace, err = netns.New()
		must(t, "make a network namespace", err)
		must(t, "bring up the peer's loopback", bringUp("lo"))
	})
	t.Cleanup(func() { p.namespace.Close() })
	p.join(t, fmt.Sprintf("peer%d", n))
	return p
}

func (p *Peer) join(t testing.TB, name string) {
	t.Helper()
	veth := netlink.NewVeth(netlink.NewLinkAttrs())
	veth.Name, veth.PeerName, veth.PeerNamespace = name, "eth0", netlink.NsFd(p.namespace)
	must(t, "make a veth pair", netlink.LinkAdd(veth))
	must(t, "set up "+name, bringUp(name, p.HostIPv4, p.HostIPv6))
	p.Do(t, func() {
		must(t, "set up the peer's eth0", bringUp("eth0", p.IPv4, p.IPv6))
		awaitCarrier(t, "eth0")
	})
	awaitCarrier(t, name)
}

// Do runs body in the peer's namespace. The sockets that it makes and the
// processes that it starts stay there; goroutines that it starts are outside.
func (p *Peer) Do(t testing.TB, body func()) {
	t.Helper()
	away(t, func() {
		must(t, "enter the peer's namespace", netns.Set(p.namespace))
		body()
	})
}

// Listen is [net.Listen] in the peer's namespace, closed when the test ends.
func (p *Peer) Listen(t testing.TB, network, address string) (listener net.Listener) {
	t.Helper()
	var err error
	p.Do(t, func() { listener, err = net.Listen(network, address) })
	must(t, "listen in the peer's namespace", err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// Dial is [net.Dial] from the peer's namespace, to a literal address.
func (p *Peer) Dial(t testing.TB, network, address string) (conn net.Conn, err error) {
	t.Helper()
	p.Do(t, func() { conn, err = net.DialTimeout(network, address, time.Minute) })
	return conn, err
}

// away lets body move its thread to another namespace, and brings it back.
func away(t testing.TB, body func()) {
	t.Helper()
	runtime.LockOSThread()
	home, err := netns.Get()
	must(t, "open the current namespace", err)
	defer home.Close()
	defer func() {
		must(t, "leave the peer's namespace", netns.Set(home))
		runtime.UnlockOSThread() // only a thread that is home may run other goroutines
	}()
	body()
}

func bringUp(name string, addresses ...netip.Addr) error {
	device, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	for _, ip := range addresses {
		subnet := &net.IPNet{IP: ip.AsSlice(), Mask: net.CIDRMask(ip.BitLen()-8, ip.BitLen())}
		if err := netlink.AddrAdd(device, &netlink.Addr{IPNet: subnet, Flags: unix.IFA_F_NODAD}); err != nil {
			return err
		}
	}
	return netlink.LinkSetUp(device)
}

// awaitCarrier waits for the kernel to notice both ends, as it drops packets until then.
func awaitCarrier(t testing.TB, name string) {
	t.Helper()
	for range 6000 {
		device, err := netlink.LinkByName(name)
		must(t, "find "+name, err)
		if device.Attrs().OperState == netlink.OperUp {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	t.Fatalf("%s did not come up", name)
}
