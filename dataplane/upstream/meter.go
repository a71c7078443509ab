package upstream

import "sluice.dev/sluice/bpf"

// meter is the loop.Meter of a connection that was dialled for the fast path. A nil
// one stands for plain TCP.
type meter struct {
	pair  *bpf.Pair
	proof *bpf.ServerID // that it was dialled on
	from  *proofState

	// multiplexed makes a write wait for room in the window. Otherwise all before
	// it has been read, and one that is too large falls back to TCP.
	multiplexed bool
	settled     bool
	direct      bool // our writes are redirected
	leaveAt     int64
}

// Sending implements loop.Meter.
func (m *meter) Sending(n int) int {
	if !m.settled {
		if m.settled, m.direct = true, m.pair.Settle(); !m.direct {
			m.from.doubt(m.proof)
		}
	}
	if m.direct && m.multiplexed {
		sent, unread := m.pair.Progress()
		switch {
		case m.leaveAt == 0:
			return min(n, bpf.Window-unread)
		case sent < m.leaveAt || unread > 0:
			return min(n, bpf.Window-unread, int(m.leaveAt-sent))
		}
		m.direct = m.pair.Reserve(bpf.Window + 1) // which cannot fit
	}
	m.direct = m.direct && m.pair.Reserve(n)
	return n
}

// Received implements loop.Meter.
func (m *meter) Received(n int) bool {
	m.pair.Received(n)
	return m.pair.Drained()
}

func (m *meter) delivered(total int64) {
	if m != nil && m.direct {
		m.pair.Delivered(total)
	}
}

// lapsed reports that the connection is worth replacing, having left the fast path.
func (m *meter) lapsed() bool { return m != nil && (!m.direct || m.pair.Stopped()) }

func (m *meter) release() {
	if m != nil {
		m.pair.Release()
	}
}
