package bpf

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// ErrFull means that every slot is taken. The connection can still use TCP.
var ErrFull = errors.New("every fast path slot is in use")

// slotTable is the array of slots that the engine shares with the programs.
// Access to a slot is atomic, since they run on other processors.
type slotTable struct {
	slots []fastPathSlot
	free  chan uint32 // first in, first out, so that a slot rests between owners
}

func newSlotTable(array *ebpf.Map) (*slotTable, error) {
	count := array.MaxEntries()
	memory, err := unix.Mmap(array.FD(), 0, int(count*array.ValueSize()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map the slots into memory: %w", err)
	}
	t := &slotTable{
		slots: unsafe.Slice((*fastPathSlot)(unsafe.Pointer(&memory[0])), count),
		free:  make(chan uint32, count),
	}
	for index := range count {
		t.free <- index
	}
	// Left to the collector, so that a Pair which outlives Close does not fault.
	runtime.AddCleanup(t, func(memory []byte) { _ = unix.Munmap(memory) }, memory)
	return t, nil
}

// take readies a slot for the socket with the given cookie.
func (t *slotTable) take(cookie uint64, server ServerID) (uint32, error) {
	select {
	case index := <-t.free:
		slot := &t.slots[index]
		atomic.StoreUint64(&slot.ToBackend.Consumed, atomic.LoadUint64(&slot.ToBackend.Sent))
		atomic.StoreUint64(&slot.FromBackend.Consumed, atomic.LoadUint64(&slot.FromBackend.Sent))
		atomic.StoreUint32(&slot.Stopped, 0)
		atomic.StoreUint64(&slot.Server.Netns, server.netns)
		atomic.StoreUint64(&slot.Server.Generation, server.generation)
		atomic.StoreUint64(&slot.State, slotState(cookie, fastPathPhasePHASE_REGISTERED))
		return index, nil
	default:
		return 0, ErrFull
	}
}

func (t *slotTable) release(index uint32) {
	atomic.StoreUint64(&t.slots[index].State, 0) // no socket has the cookie 0
	t.free <- index
}

// sent totals the bytes redirected through every slot, under all its owners.
func (t *slotTable) sent() (toBackend, fromBackend uint64) {
	for i := range t.slots {
		toBackend += atomic.LoadUint64(&t.slots[i].ToBackend.Sent)
		fromBackend += atomic.LoadUint64(&t.slots[i].FromBackend.Sent)
	}
	return toBackend, fromBackend
}

// slotState is STATE in c/fastpath.h.
func slotState(cookie uint64, phase fastPathPhase) uint64 {
	return cookie<<2 | uint64(phase)
}

// socketKey is SOCKET_KEY in c/fastpath.h.
func socketKey(cookie uint64, side fastPathSide) uint64 {
	return cookie<<1 | uint64(side)
}
