package dataplane_test

import (
	"errors"
	"net/netip"
	"testing"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/bpf/bpftest"
)

// This passes on any kernel. make test-kernels reads its log, to learn which other tests apply.
func TestServesWithOrWithoutTheFastPath(t *testing.T) {
	bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
		path, refusal := bpf.OpenFastPath(sandbox.Cgroup)
		if refusal == nil {
			path.Close()
		} else if !errors.Is(refusal, bpf.ErrUnsafeKernel) {
			t.Fatal(refusal)
		}
		pod := sandbox.NewPeer(t)
		address := serveHTTP(t, pod.Listen(t, "tcp", netip.AddrPortFrom(pod.IPv4, 0).String()), noiseBackend)
		g := startGateway(t, everythingTo(address), steered, fastPathIn(sandbox))
		if refusal == nil {
			g.awaitFastPath()
		}
		g.transfer(10, 18)

		switch got := g.stats(); {
		case got.Steered == 0 || got.FastPath != (refusal == nil) || got.FastPath != (got.ToBackends+got.FromBackends > 0):
			t.Errorf("the self-test gave %v, but the engine has %+v", refusal, got)
		case got.FastPath:
			t.Logf("the fast path is on, and the engine redirected %d bytes", got.ToBackends+got.FromBackends)
		default:
			t.Logf("the fast path is off, and the engine served by TCP: %v", refusal)
		}
	})
}
