package bpf_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
)

func (r *fenceRig) pin(name string) string { return filepath.Join(r.directory, "fence-v1-"+name) }

func (r *fenceRig) pinnedLink() link.Link {
	r.t.Helper()
	pinned, err := link.LoadPinnedLink(r.pin("link"), nil)
	check(r.t, err)
	return pinned
}

func (r *fenceRig) program() ebpf.ProgramID {
	r.t.Helper()
	pinned := r.pinnedLink()
	defer pinned.Close()
	info, err := pinned.Info()
	check(r.t, err)
	return info.Program
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out before %s", what)
		}
	}
}

func TestFenceProgramIsReplacedWithNoGap(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		processes := []*bpf.Fence{r.open(), r.open()}
		r.add(processes[1], fencedIPv4)
		var replacing sync.WaitGroup
		defer replacing.Wait()
		replacing.Go(func() {
			for i := range 100 {
				before := r.program()
				if err := processes[i%2].Edit((*bpf.FenceEditor).Enforce); err != nil || r.program() == before {
					t.Errorf("the program was not replaced: %v", err)
				}
			}
		})
		for range 3000 {
			expectError(t, dialDaemon(fencedIPv4), unix.ECONNREFUSED)
		}
		replacing.Wait()
		r.expectFenced(fencedIPv4)
		settled := r.program()
		r.add(processes[1])
		equal(t, "program", r.program(), settled)
	})
}

func TestFenceRecoversFromAnySubsetOfPins(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		survivor := r.open()
		for subset := range 16 {
			r.add(survivor, fencedIPv4)
			if subset&8 != 0 { // as if a process died before its rename
				check(t, os.Rename(r.pin("link"), r.pin("aside")))
				r.add(r.open())
				check(t, os.Rename(r.pin("link"), r.pin("next-link")))
				check(t, os.Rename(r.pin("aside"), r.pin("link")))
			}
			for bit, name := range []string{"addresses", "refusals", "link"} {
				if subset&(1<<bit) != 0 {
					check(t, os.Remove(r.pin(name)))
				}
			}
			eventually(t, "the unpinned link went", func() bool { return attachedPrograms(t) == 1+subset>>3-subset>>2&1 })
			r.add(survivor, fencedIPv4)
			r.expectPins(allPins)
			eventually(t, "one program was left", func() bool { return attachedPrograms(t) == 1 })
			r.expectFenced(fencedIPv4)
		}
	})
}

func attachedPrograms(t *testing.T) int {
	t.Helper()
	namespace, err := os.Open("/proc/thread-self/ns/net")
	check(t, err)
	defer namespace.Close()
	attached, err := link.QueryPrograms(link.QueryOptions{Target: int(namespace.Fd()), Attach: ebpf.AttachSkLookup})
	check(t, err)
	return len(attached.Programs)
}

func TestFenceOfAnotherNamespaceIsReplacedOnlyOnceThatIsGone(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		fence := r.open()
		t.Run("alive", func(t *testing.T) {
			r.sandbox.NewPeer(t).Do(t, func() { r.add(r.open(), fencedIPv4) })
			if err := fence.Edit((*bpf.FenceEditor).Enforce); !strings.Contains(fmt.Sprint(err), "another network namespace") {
				t.Errorf("got %v", err)
			}
			r.expectOpen(fencedIPv4)
		})
		eventually(t, "the namespace went", func() bool { return fence.Edit((*bpf.FenceEditor).Enforce) == nil })
		r.expectFenced(fencedIPv4)
	})
}

func TestFenceHasOneEditorAtATime(t *testing.T) {
	withFenceRig(t, func(r *fenceRig) {
		old, successor := r.open(), r.open()
		check(t, old.Edit(func(e *bpf.FenceEditor) error {
			if err := successor.Edit((*bpf.FenceEditor).Enforce); !strings.Contains(fmt.Sprint(err), "holds the lock") {
				t.Errorf("got %v", err)
			}
			return e.Add(fencedIPv4)
		}))
		r.remove(successor, fencedIPv4)
		r.expectPins("")
		r.add(old, fencedIPv6)
		r.expectFenced(fencedIPv6)
	})
}
