package bpf

import "sync/atomic"

// Pair is the engine's handle on one registered connection:
//
//	Register, connect, Settle, { Reserve, write, { read, Received }, Answered }, close, Release
//
// One goroutine uses it at a time. No method allocates, locks or makes a system
// call, except to unmap a socket or release the slot.
type Pair struct {
	path   *FastPath // also keeps the slot's memory mapped
	slot   *fastPathSlot
	cookie uint64
	index  uint32

	sentBefore uint64 // the slot's count at Settle
	settled    bool
	direct     bool // the engine's writes are redirected
}

// Paired reports whether the backend's socket was found and mapped. False can
// turn to true until Settle; true never changes.
func (p *Pair) Paired() bool {
	return p.in(fastPathPhasePHASE_PAIRED)
}

func (p *Pair) in(phase fastPathPhase) bool {
	return atomic.LoadUint64(&p.slot.State) == slotState(p.cookie, phase)
}

// Settle ends the wait for the backend's socket and returns Paired. Call it
// once the socket has connected, just before the first write. After false the
// connection is plain TCP for good, and the Pair may be released at once.
func (p *Pair) Settle() bool {
	if p.settled {
		return p.Paired()
	}
	p.settled, p.sentBefore = true, atomic.LoadUint64(&p.slot.ToBackend.Sent)
	// In this order, because the programs only move a slot forwards.
	neverMapped := p.giveUp(fastPathPhasePHASE_REGISTERED)
	p.giveUp(fastPathPhasePHASE_CONNECTED)
	p.direct = p.Paired()
	if !p.direct && !neverMapped {
		p.unmap(fastPathSideSIDE_ENGINE)
	}
	return p.direct
}

func (p *Pair) giveUp(from fastPathPhase) bool {
	return atomic.CompareAndSwapUint64(&p.slot.State, slotState(p.cookie, from), slotState(p.cookie, fastPathPhasePHASE_PLAIN))
}

// unmap discards any redirected bytes that the socket has not read.
func (p *Pair) unmap(side fastPathSide) {
	// This fails if the socket is gone already, or after Close, when the
	// program still refuses what it must.
	_ = p.path.objects.Sockets.Delete(socketKey(p.cookie, side))
}

// Server returns the listener that accepted the connection, or the zero
// ServerID if it is not paired.
func (p *Pair) Server() ServerID {
	if !p.Paired() {
		return ServerID{}
	}
	return ServerID{atomic.LoadUint64(&p.slot.Server.Netns), atomic.LoadUint64(&p.slot.Server.Generation)}
}

// Reserve comes before a write of n bytes, and reports whether they will be
// redirected. If they do not fit the [Window], both directions fall back to TCP
// for good.
//
// Falling back would discard what the backend has yet to read, so it needs
// every earlier write to have been Answered. If one was not, Reserve returns
// false and the write fails with EACCES, which loses nothing silently.
func (p *Pair) Reserve(n int) bool {
	if !p.Settle() || !p.direct {
		return false
	}
	unanswered := atomic.LoadUint64(&p.slot.ToBackend.Sent) - atomic.LoadUint64(&p.slot.ToBackend.Consumed)
	if unanswered+uint64(n) <= uint64(Window) {
		return true
	}
	atomic.StoreUint32(&p.slot.Stopped, 1) // first: an unmapped backend writes without the program
	if unanswered == 0 {
		p.direct = false
		p.unmap(fastPathSideSIDE_BACKEND)
	}
	return false
}

// Answered records that the backend has read everything written so far.
func (p *Pair) Answered() {
	atomic.StoreUint64(&p.slot.ToBackend.Consumed, atomic.LoadUint64(&p.slot.ToBackend.Sent))
}

// Delivered records that the backend has read so many bytes in all, for an engine
// that writes without waiting for answers.
func (p *Pair) Delivered(total int64) {
	atomic.StoreUint64(&p.slot.ToBackend.Consumed, p.sentBefore+uint64(total))
}

// Received records that the engine has read n bytes, however they came.
func (p *Pair) Received(n int) {
	// TCP bytes take this past Sent, but only once the window no longer matters.
	atomic.AddUint64(&p.slot.FromBackend.Consumed, uint64(n))
}

// Drained reports whether a short read, already passed to Received, left no
// bytes behind. One read never spans the redirected queue and TCP's, so after
// false the engine must read again. As with TCP, a FIN may still be waiting.
func (p *Pair) Drained() bool {
	consumed, sent := atomic.LoadUint64(&p.slot.FromBackend.Consumed), atomic.LoadUint64(&p.slot.FromBackend.Sent)
	readFromTCP := consumed > sent // which happens only after the last redirected byte
	return readFromTCP || consumed == sent && !p.Stopped()
}

// Stopped reports whether either direction has left the fast path. It is false
// for a connection that never paired.
func (p *Pair) Stopped() bool {
	return atomic.LoadUint32(&p.slot.Stopped) != 0
}

// Release frees the slot, after the socket is closed or Settle returned false.
// No other method may be called afterwards.
func (p *Pair) Release() {
	if p.slot != nil {
		p.slot = nil
		p.path.table.release(p.index)
	}
}
