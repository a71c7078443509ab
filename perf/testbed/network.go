package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// borrowThread runs fn on a thread whose network namespace and CPU affinity it
// may change, and puts both back. A thread that cannot be restored stays
// locked, so that it ends with its goroutine.
func borrowThread(fn func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		restore, err := saveThread()
		if err != nil {
			runtime.UnlockOSThread()
			result <- err
			return
		}
		err = fn()
		restoreErr := restore()
		if restoreErr == nil {
			runtime.UnlockOSThread()
		}
		result <- errors.Join(err, restoreErr)
	}()
	return <-result
}

func saveThread() (restore func() error, err error) {
	var affinity unix.CPUSet
	if err := unix.SchedGetaffinity(0, &affinity); err != nil {
		return nil, err
	}
	home, err := netns.Get()
	if err != nil {
		return nil, err
	}
	return func() error {
		return errors.Join(netns.Set(home), home.Close(), unix.SchedSetaffinity(0, &affinity))
	}, nil
}

// newNamespace makes a network namespace with no name, which the kernel frees
// with its last user, however this process ends.
func newNamespace() (namespace netns.NsHandle, err error) {
	err = borrowThread(func() (err error) {
		namespace, err = netns.New()
		return err
	})
	return namespace, err
}

// inside runs fn in the host's network namespace.
func (h *Host) inside(fn func() error) error {
	return borrowThread(func() error {
		if err := netns.Set(h.namespace); err != nil {
			return fmt.Errorf("entering the %s's namespace: %w", h.name, err)
		}
		return fn()
	})
}

// Dial connects from the host. The address must be numeric: to resolve a name,
// the dialer would leave this thread, and so the namespace.
func (h *Host) Dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = h.inside(func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// tuneNetwork readies the calling thread's namespace. Its settings keep a connection
// per request from running out of ports, and thousands at once from being turned away.
func tuneNetwork() error {
	return errors.Join(
		os.WriteFile("/proc/sys/net/ipv4/ip_local_port_range", []byte("16384 65535"), 0),
		os.WriteFile("/proc/sys/net/ipv4/tcp_tw_reuse", []byte("1"), 0),
		os.WriteFile("/proc/sys/net/core/somaxconn", []byte("8192"), 0),
		netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}),
	)
}

// join links two hosts with a veth pair. Each end is named after the far host.
func join(a *Host, aIP string, b *Host, bIP string) error {
	veth := netlink.NewVeth(netlink.NewLinkAttrs())
	veth.Name, veth.PeerName, veth.PeerNamespace = b.name, a.name, netlink.NsFd(b.namespace)
	if err := a.inside(func() error { return netlink.LinkAdd(veth) }); err != nil {
		return fmt.Errorf("joining %s and %s by veth: %w", a.name, b.name, err)
	}
	return errors.Join(
		a.inside(func() error { return raise(b.name, aIP) }),
		b.inside(func() error { return raise(a.name, bIP) }),
	)
}

func raise(name, ip string) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	address := &netlink.Addr{IPNet: &net.IPNet{IP: net.ParseIP(ip), Mask: net.CIDRMask(24, 32)}}
	return errors.Join(netlink.AddrAdd(link, address), netlink.LinkSetUp(link))
}

// Bypass has the gateway's host route packets between client and backend, as a
// node does for a pod that has no gateway before it.
func (b *Testbed) Bypass() error {
	via := func(router string) func() error {
		return func() error { return netlink.RouteAdd(&netlink.Route{Gw: net.ParseIP(router)}) }
	}
	forward := func() error { return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0) }
	return errors.Join(b.Gateway.inside(forward), b.Client.inside(via(GatewayIP)), b.Backend.inside(via(egressIP)))
}

// SetCongestionControl gives every TCP connection the named algorithm. It does so by
// the routes, as a namespace may make only a few algorithms its default.
func (b *Testbed) SetCongestionControl(name string) error {
	set := func() error {
		routes, err := netlink.RouteList(nil, netlink.FAMILY_V4)
		for _, route := range routes {
			route.Congctl, route.Flags = name, 0
			err = errors.Join(err, netlink.RouteReplace(&route))
		}
		return err
	}
	if err := errors.Join(b.Client.inside(set), b.Gateway.inside(set), b.Backend.inside(set)); err != nil {
		return fmt.Errorf("choosing the congestion control %q (see net.ipv4.tcp_available_congestion_control): %w", name, err)
	}
	return nil
}
