package http2

import (
	"unsafe"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// sessionWeight is about what a session takes with both compression tables in use.
const sessionWeight = 16 << 10

// Held implements loop.Holder, for what awaits reuse.
func (c *Codec) Held() int { return c.heads.Held() + c.streams.Held() }

// Forget drops what awaits reuse.
func (c *Codec) Forget() {
	c.heads.Forget()
	c.streams.Forget()
}

// ownWeight leaves out the streams.
func (s *session) ownWeight() int {
	weight := sessionWeight + 2*s.longestPieces
	if s.block.head != nil {
		weight += s.block.head.Held()
	}
	return weight
}

// Held implements loop.Holder.
func (d *Downstream) Held() int {
	weight := d.ownWeight()
	for _, st := range d.streams {
		weight += st.ownWeight() + st.request.Held() + loop.HeldBy(st.peer)
	}
	return weight
}

// Held implements loop.Holder. Each stream is charged to its client.
func (u *Upstream) Held() int { return u.ownWeight() }

// Unused reports that closing the connection would cost no request.
func (s *session) Unused() bool { return len(s.streams) == 0 }

func (st *stream) ownWeight() int {
	return int(unsafe.Sizeof(*st)) + st.in.body.Held() + st.out.body.Held() + message.FieldsHeld(st.in.trailers) + message.FieldsHeld(st.out.trailers)
}

// Held implements loop.Holder, for a stream to a backend or one that awaits reuse. A
// connection that has no other is charged with it.
func (st *stream) Held() int {
	if st.onWire && len(st.session.streams) == 1 {
		return st.ownWeight() + st.session.conn.Weigh()
	}
	return st.ownWeight()
}
