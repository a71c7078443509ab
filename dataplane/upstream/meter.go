package upstream

import "sluice.dev/sluice/bpf"

// meter is the loop.Meter of a connection that was dialled for the fast path. A nil
// one stands for plain TCP.
type meter struct {
	pair  *bpf.Pair
	proof *bpf.ServerID // that it was dialled on
	from  *proofState

	settled bool
	direct  bool // our writes are redirected
}

// Sending implements loop.Meter. A write that does not fit falls back to TCP, which
// works only if all before it has been delivered.
func (m *meter) Sending(n int) {
	if !m.settled {
		if m.settled, m.direct = true, m.pair.Settle(); !m.direct {
			m.from.doubt(m.proof)
		}
	}
	m.direct = m.direct && m.pair.Reserve(n)
}

// Received implements loop.Meter.
func (m *meter) Received(n int) bool {
	m.pair.Received(n)
	return m.pair.Drained()
}

func (m *meter) delivered(total int64) {
	if m.direct {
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
