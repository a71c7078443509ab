package bpf

import (
	"errors"
	"testing"

	"github.com/cilium/ebpf"
)

const Slots = int(fastPathLimitLIMIT_SLOTS)

// OpenOnAnyVersion is safe only while no listener uses MPTCP.
var OpenOnAnyVersion = attachAndTest

// Mapped counts the sockets in the sockmap.
func (f *FastPath) Mapped(t testing.TB) (count int) {
	t.Helper()
	var previous any
	for ; ; count++ {
		var key uint64
		err := f.objects.Sockets.NextKey(previous, &key)
		if errors.Is(err, ebpf.ErrKeyNotExist) {
			return count
		}
		if err != nil {
			t.Fatal(err)
		}
		previous = key
	}
}

func (p *Pair) Slot() uint32 { return p.index }

// PointEveryHintHere makes each new connection collide with this pending one.
func (p *Pair) PointEveryHintHere() (err error) {
	for bucket := range p.path.objects.Pending.MaxEntries() {
		err = errors.Join(err, p.path.objects.Pending.Put(bucket, p.index))
	}
	return err
}
