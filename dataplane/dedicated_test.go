package dataplane_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/listen"
)

func dedicated(o *dataplane.Options) { o.NoSteering, o.DedicatedIPs = false, true }

// fenceOff pins a fence in a file system that is mounted nowhere, and ends with the test.
func fenceOff(t *testing.T, ips []netip.Addr) {
	pending := must(unix.Fsopen("bpf", unix.FSOPEN_CLOEXEC))
	defer unix.Close(pending)
	if err := unix.FsconfigCreate(pending); err != nil {
		t.Fatal(err)
	}
	mount := must(unix.Fsmount(pending, unix.FSMOUNT_CLOEXEC, 0))
	fence := must(bpf.OpenFence(fmt.Sprintf("/proc/self/fd/%d/pins", mount)))
	t.Cleanup(func() { _, _ = fence.Close(), unix.Close(mount) })
	for _, ip := range ips {
		if err := fence.Edit(func(e *bpf.FenceEditor) error { return errors.Join(e.Add(ip), e.Enforce()) }); err != nil {
			t.Fatal(err)
		}
	}
}

func TestADedicatedIPIsServedThroughTheFenceOnceItIsLocal(t *testing.T) {
	for name, makeLocal := range map[string]func(netlink.Link, *net.IPNet) error{
		"address": func(lo netlink.Link, ip *net.IPNet) error {
			return netlink.AddrAdd(lo, &netlink.Addr{IPNet: ip, Flags: unix.IFA_F_NODAD})
		},
		"route": func(lo netlink.Link, ip *net.IPNet) error {
			return netlink.RouteAdd(&netlink.Route{LinkIndex: lo.Attrs().Index, Dst: ip, Table: unix.RT_TABLE_LOCAL, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST})
		},
	} {
		t.Run(name, func(t *testing.T) {
			bpftest.Isolate(t, func(*bpftest.Sandbox) {
				ips := []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")}
				serving(t, answeringAs(t, "sluice", ips...), dedicated)
				serveHTTP(t, listenOn(t, ":22"), otherProcess)
				fenceOff(t, ips)
				for _, ip := range ips {
					if err := makeLocal(must(netlink.LinkByName("lo")), netlink.NewIPNet(ip.AsSlice())); err != nil {
						t.Fatal(err)
					}
					eventually(t, "the kernel has its local route, which IPv6 adds later", func() bool {
						routes, err := netlink.RouteGet(ip.AsSlice())
						return err == nil && routes[0].Type == unix.RTN_LOCAL
					})
					settlesOn(t, "sluice", netip.AddrPortFrom(ip, 8080).String())
					expectServers(t, map[string]string{netip.AddrPortFrom(ip, 22).String(): "refused"})
				}
			})
		})
	}
}

func TestADedicatedIPSharesItsPortWithADaemon(t *testing.T) {
	for name, daemonFirst := range map[string]bool{"daemon first": true, "daemon last": false} {
		t.Run(name, func(t *testing.T) {
			bpftest.Isolate(t, func(*bpftest.Sandbox) {
				if daemonFirst {
					listenWith(t, unix.SO_REUSEADDR, ":8080")
				}
				serving(t, answeringAs(t, "sluice", netip.MustParseAddr("127.0.0.2")), dedicated)
				if settlesOn(t, "sluice", "127.0.0.2:8080"); !daemonFirst {
					listenWith(t, unix.SO_REUSEADDR, ":8080")
				}
				settlesOn(t, "sluice", "127.0.0.2:8080")
				expectServers(t, map[string]string{"127.0.0.1:8080": "other"})
			})
		})
	}
}

func TestADaemonCanKeepAUDPPortToItself(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		defer must(net.ListenPacket("udp", ":8080")).Close()
		engine := startEngine(t, dedicated)
		engine.Apply(answeringAs(t, "sluice", loopback))
		if got := engine.Unavailable(); len(got) != 1 || !errors.Is(got[config.Address{IP: loopback, Port: 8080, UDP: true}], listen.ErrPortServed) {
			t.Errorf("unavailable: %v", got)
		}
	})
}

func TestThousandsOfDedicatedIPsChangeHands(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		ips := []netip.Addr{netip.MustParseAddr("127.1.0.1")}
		for len(ips) < 2000 {
			ips = append(ips, ips[len(ips)-1].Next())
		}
		first := serving(t, answeringAs(t, "first", ips...), dedicated)
		serving(t, answeringAs(t, "second", ips...), dedicated, replacing)
		shutDown(t, first)
		for _, ip := range []netip.Addr{ips[0], ips[1], ips[len(ips)-1]} {
			settlesOn(t, "second", netip.AddrPortFrom(ip, 8080).String())
		}
	})
}

func TestDedicatedIPsNeedSteering(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		for want, noSteering := range map[string]bool{"without eBPF steering": true, "CAP_BPF": false} {
			bpftest.WithCapabilities(t, nil, func() {
				_, err := dataplane.Start(dataplane.Options{DedicatedIPs: true, NoSteering: noSteering})
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			})
		}
	})
}
