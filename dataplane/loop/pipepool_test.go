package loop

import (
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLoopsShareTheLargePipes(t *testing.T) {
	const descriptors = 1000
	var left atomic.Int64
	left.Store(descriptors)
	pools := []*pipePool{{descriptors: &left}, {descriptors: &left}}
	var held []*Pipe
	room := 0
	for i := range 2 * maxLargePipes {
		held = append(held, pools[i%2].get(true))
		size, err := unix.FcntlInt(uintptr(held[i].read), unix.F_GETPIPE_SZ, 0)
		if err != nil {
			t.Fatal(err)
		}
		room += size
	}
	if want := maxLargePipes * (largePipe + usualPipe); room != want {
		t.Errorf("the pipes have room for %d bytes, want %d", room, want)
	}
	for i, p := range held {
		pools[i%2].put(p)
	}
	if got := largePipes.Load(); got != 2 {
		t.Errorf("two idle loops keep %d large pipes", got)
	}
	pools[0].close()
	pools[1].close()
	if largePipes.Load() != 0 || left.Load() != descriptors {
		t.Errorf("%d large pipes and %d descriptors remain counted", largePipes.Load(), descriptors-left.Load())
	}
}
