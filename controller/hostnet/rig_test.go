package hostnet_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/controller/hostnet"
	"sluice.dev/sluice/controller/hostnet/leasetest"
)

// patience is used up only by a failing test.
const patience = time.Minute

var (
	routed = addresses("192.0.2.1", "2001:db8::1")
	onLink = addresses("10.99.1.50", "fd99:1::50")
	all    = addresses("10.99.1.50", "192.0.2.1", "2001:db8::1", "fd99:1::50")
)

func addresses(texts ...string) (parsed []netip.Addr) {
	for _, text := range texts {
		parsed = append(parsed, netip.MustParseAddr(text))
	}
	return parsed
}

// rig is a node with a daemon on port 22, and a neighbour that routes through it.
type rig struct {
	t         *testing.T
	neighbour *bpftest.Peer
	link      netlink.Link // the node's, to the neighbour
	pinDir    string
	server    *leasetest.Server
}

func withRig(t *testing.T, body func(*rig)) {
	t.Parallel()
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		r := &rig{t: t, neighbour: sandbox.NewPeer(t), server: leasetest.NewServer()}
		r.pinDir = bpftest.PinDir(r.t)
		r.link = r.linkNamed("peer1")
		r.neighbour.Do(t, func() {
			r.check(netlink.RouteAdd(&netlink.Route{Gw: r.neighbour.HostIPv4.AsSlice()}))
			r.check(netlink.RouteAdd(&netlink.Route{Gw: r.neighbour.HostIPv6.AsSlice()}))
		})
		daemon, err := net.Listen("tcp", ":22")
		r.check(err)
		defer daemon.Close()
		body(r)
	})
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("timed out before %s", what)
		}
	}
}

func (r *rig) linkNamed(name string) netlink.Link {
	link, err := netlink.LinkByName(name)
	r.check(err)
	return link
}

func (r *rig) addr(text string) *netlink.Addr {
	addr, err := netlink.ParseAddr(text)
	r.check(err)
	return addr
}

type process struct {
	*hostnet.Addresses
	client *leasetest.Client
	told   atomic.Value // how many were held and elsewhere, when Changed was last called
}

func (p *process) changed() { p.told.Store([2]int{len(p.Held()), len(p.Elsewhere())}) }

func (r *rig) open() *process {
	p := &process{client: r.server.NewClient()}
	var err error
	p.Addresses, err = hostnet.Open(hostnet.Options{
		NodeName: "node", Namespace: leasetest.Namespace, PinDir: r.pinDir, Leases: p.client,
		Changed: p.changed, Log: slog.New(slog.NewTextHandler(r.t.Output(), nil)),
	})
	r.check(err)
	r.t.Cleanup(p.Close)
	return p
}

// start returns a process that has made every address local.
func (r *rig) start(wanted []netip.Addr) *process {
	r.t.Helper()
	p := r.open()
	p.Sync(wanted)
	r.equal("refused", p.Refused(), "map[]")
	r.awaitLocal(wanted, true)
	return p
}

func isLocal(address netip.Addr) bool {
	routes, err := netlink.RouteGet(address.AsSlice())
	return err == nil && routes[0].Type == unix.RTN_LOCAL
}

func (r *rig) awaitLocal(addresses []netip.Addr, want bool) {
	r.t.Helper()
	for _, address := range addresses {
		r.eventually(fmt.Sprintf("%s local: %t", address, want), func() bool { return isLocal(address) == want })
	}
}

// expectLocalFor watches for a while. No time is a single look.
func (r *rig) expectLocalFor(duration time.Duration, addresses []netip.Addr, want bool) {
	r.t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		for _, address := range addresses {
			r.equal(address.String()+" is local", isLocal(address), want)
		}
		if time.Since(start) >= duration {
			return
		}
	}
}

func (r *rig) dial(address netip.Addr, port uint16) error {
	conn, err := r.neighbour.Dial(r.t, "tcp", netip.AddrPortFrom(address, port).String())
	if err == nil {
		conn.Close()
	}
	return err
}

// expectFenced checks that the neighbour reaches each address, and the fence hides the daemon.
func (r *rig) expectFenced(addresses []netip.Addr) {
	r.t.Helper()
	fence, err := bpf.OpenFence(r.pinDir)
	r.check(err)
	defer fence.Close()
	for _, address := range addresses {
		before, beforeErr := fence.Refusals()
		err := r.dial(address, 22)
		after, afterErr := fence.Refusals()
		r.check(errors.Join(beforeErr, afterErr))
		if !errors.Is(err, unix.ECONNREFUSED) || after <= before {
			r.t.Fatalf("%s: got %v, and %d refusals", address, err, after-before)
		}
	}
}

func (r *rig) expectNothingLeft() {
	r.t.Helper()
	r.expectLocalFor(0, all, false)
	pins, err := os.ReadDir(r.pinDir)
	r.check(err)
	r.equal("pins", pins, "[]")
}
