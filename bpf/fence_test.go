package bpf_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
)

var fencedIPv4, fencedIPv6 = netip.MustParseAddr("127.0.0.2"), netip.IPv6Loopback()

// fenceRig has a daemon on TCP port 22 of every address, for the fence to hide.
type fenceRig struct {
	t         *testing.T
	sandbox   *bpftest.Sandbox
	directory string
	daemon    *net.TCPListener
}

func withFenceRig(t *testing.T, body func(*fenceRig)) {
	t.Helper()
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		body(&fenceRig{t, sandbox, bpftest.PinDir(t), listen(t, ":22")})
	})
}

func (r *fenceRig) open() *bpf.Fence {
	r.t.Helper()
	fence, err := bpf.OpenFence(r.directory)
	check(r.t, err)
	r.t.Cleanup(func() { fence.Close() })
	return fence
}

func (r *fenceRig) add(fence *bpf.Fence, addresses ...netip.Addr) {
	r.t.Helper()
	check(r.t, fence.Edit(func(e *bpf.FenceEditor) error {
		for _, address := range addresses {
			check(r.t, e.Add(address))
		}
		return e.Enforce()
	}))
}

func (r *fenceRig) remove(fence *bpf.Fence, address netip.Addr) {
	r.t.Helper()
	check(r.t, fence.Edit(func(e *bpf.FenceEditor) error { return e.Remove(address) }))
}

func (r *fenceRig) expectPins(want string) {
	r.t.Helper()
	entries, err := os.ReadDir(r.directory)
	check(r.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	equal(r.t, "pins", strings.Join(names, " "), want)
}

func (r *fenceRig) expectRefusals(want uint64, action func()) {
	r.t.Helper()
	fence := r.open()
	before, err := fence.Refusals()
	check(r.t, err)
	action()
	after, err := fence.Refusals()
	check(r.t, err)
	equal(r.t, "refusals", after-before, want)
}

func dialDaemon(address netip.Addr) error {
	conn, err := net.DialTimeout("tcp", netip.AddrPortFrom(address, 22).String(), patience)
	if err == nil {
		conn.Close()
	}
	return err
}

func (r *fenceRig) expectFenced(address netip.Addr) {
	r.t.Helper()
	r.expectRefusals(1, func() { expectError(r.t, dialDaemon(address), unix.ECONNREFUSED) })
}

func (r *fenceRig) expectOpen(address netip.Addr) {
	r.t.Helper()
	r.expectRefusals(0, func() { check(r.t, dialDaemon(address)) })
}

// The names are a stored format.
const allPins = "fence-v1-addresses fence-v1-link fence-v1-refusals"

func TestFenceFollowsAddAndRemove(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		bpftest.WithCapabilities(t, []int{unix.CAP_BPF, unix.CAP_NET_ADMIN}, func() {
			r.add(r.open())
			r.expectPins("")
			first := r.open()
			r.add(first, fencedIPv4, fencedIPv6)
			check(t, first.Close())
			r.expectPins(allPins)
			r.expectFenced(fencedIPv4)
			r.expectFenced(fencedIPv6)
			r.expectOpen(netip.MustParseAddr("127.0.0.1"))

			second := r.open()
			r.add(second)
			r.remove(second, fencedIPv4)
			r.expectOpen(fencedIPv4)
			r.expectFenced(fencedIPv6)
			r.remove(second, fencedIPv6)
			r.expectOpen(fencedIPv6)
			r.expectPins("")
		})
	})
}

func TestFenceRefusesUDP(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		daemon, err := net.ListenPacket("udp", ":53")
		check(t, err)
		defer daemon.Close()
		r.add(r.open(), fencedIPv4, fencedIPv6)
		for _, address := range []string{"127.0.0.2:53", "[::1]:53"} {
			client, err := net.Dial("udp", address)
			check(t, err)
			check(t, client.SetDeadline(time.Now().Add(patience)))
			r.expectRefusals(1, func() {
				send(t, client, noise(10))
				_, err = client.Read(make([]byte, 10))
				expectError(t, err, unix.ECONNREFUSED)
			})
			client.Close()
		}
	})
}

func TestSteeringWinsOverTheFenceInEitherOrder(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		fence := r.open()
		r.add(fence, fencedIPv4)
		steering := newSteeringRig(t)
		check(t, steering.Add(fencedIPv4, 80))
		r.expectRefusals(1, func() { steering.expectSteered("127.0.0.2:80") }) // the fence ran first
		r.expectFenced(fencedIPv4)

		r.add(fence)
		r.expectRefusals(0, func() { steering.expectSteered("127.0.0.2:80") })
		r.expectFenced(fencedIPv4)
	})
}

func TestFenceRefusesPastItsLimit(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		check(t, r.open().Edit(func(e *bpf.FenceEditor) error {
			address := fencedIPv4
			for range 16384 {
				check(t, e.Add(address))
				address = address.Next()
			}
			equal(t, "error", fmt.Sprint(e.Add(address)), "fence 127.0.64.2: the limit of 16384 addresses is reached")
			check(t, e.Add(fencedIPv4))
			return e.Enforce()
		}))
		r.expectFenced(fencedIPv4)
	})
}

func TestOpenFenceNamesWhatIsWrong(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		for _, directory := range []string{t.TempDir(), t.TempDir() + "/missing"} {
			_, err := bpf.OpenFence(directory)
			if text := fmt.Sprint(err); !strings.Contains(text, "not on a BPF file system") || !strings.Contains(text, directory) {
				t.Errorf("%s: %v", directory, err)
			}
		}
		bpftest.WithCapabilities(t, nil, func() {
			_, err := bpf.OpenFence(r.directory)
			expectError(t, err, os.ErrPermission)
		})
	})
}
