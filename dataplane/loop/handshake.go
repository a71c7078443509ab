package loop

import (
	"bytes"
	"crypto/tls"
	"net"
	"sync/atomic"
)

// handshake runs crypto/tls's handshake on a goroutine, as it cannot be suspended
// and takes far longer than a request. The goroutine and the loop take turns: the
// loop hands over a copy of the input, and gets back the output and how much of
// the input was used. While it is the goroutine's turn, it owns secure.tls,
// secure.offered and output.
type handshake struct {
	conn      *Conn
	input     chan []byte
	given     int // the size of the last input
	output    []byte
	waiting   bool // it is the loop's turn
	cancelled atomic.Bool
}

// StartTLS begins a handshake, with wrap as tls.Server or tls.Client. Any Input is
// its start. The owner's next Ready says that it has ended, or that the connection
// is Broken; after a failure ReadErr is set, and Finish sends the alert.
func (c *Conn) StartTLS(wrap func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) {
	s := &secure{buffers: &c.loop.Buffers, in: c.in, offered: bytes.Clone(c.in.Bytes())}
	s.handshake = &handshake{conn: c, input: make(chan []byte, 1), given: len(s.offered)}
	s.tls = wrap(s, config)
	c.secure, c.in = s, Buffer{}
	c.loop.Grow(tlsWeight + handshakeWeight + 2*len(s.offered))
	go s.handshake.run()
}

// Handshaking is true from StartTLS until the handshake has ended.
func (c *Conn) Handshaking() bool { return c.secure != nil && c.secure.handshake != nil }

// mayHoldAlert reports that a client has had our first flight. One that dislikes it often
// resets the connection right behind the alert that says why.
func (c *Conn) mayHoldAlert() bool { return c.FromClient && c.secure.handshakeBytes > 0 }

func (h *handshake) run() {
	defer func() {
		if value := recover(); value != nil {
			h.conn.loop.report(value)
			h.output = nil
			h.yield(h.conn.Abort)
		}
	}()
	err := net.ErrClosed
	if h.takeCPU() {
		err = h.conn.secure.tls.Handshake()
	}
	h.yield(func() {
		h.conn.secure.handshake, h.conn.secure.err = nil, err
	})
}

func (h *handshake) takeCPU() bool {
	h.conn.loop.options.HandshakeSlots <- struct{}{}
	return !h.cancelled.Load()
}

// yield ends the goroutine's turn. The loop sends the output and then runs next.
func (h *handshake) yield(next func()) {
	c, s := h.conn, h.conn.secure
	used, output := h.given-len(s.offered), h.output
	s.offered, h.output = nil, nil
	<-c.loop.options.HandshakeSlots
	resume := func() {
		if c.Finishing() {
			return
		}
		s.in.Consume(s.buffers, used)
		s.handshakeBytes += used
		if len(output) > 0 {
			s.out.Append(s.buffers, output)
			c.Flush()
		}
		next()
		c.Wake()
	}
	c.loop.Post(func() { c.loop.Guard(c, resume) })
}

// awaitInput reports false if the connection has closed.
func (h *handshake) awaitInput() bool {
	h.yield(func() { h.waiting = true })
	h.conn.secure.offered = <-h.input
	h.given = len(h.conn.secure.offered)
	return h.takeCPU() && h.given > 0
}

func (c *Conn) feedHandshake() {
	s := c.secure
	if !s.handshake.waiting {
		return
	}
	for recordSize(s.in.Bytes()) == 0 && c.readSocket() {
		continue
	}
	switch {
	case recordSize(s.in.Bytes()) > 0:
		s.handshake.input <- bytes.Clone(s.in.Bytes())
	case c.readErr != nil:
		s.handshake.input <- nil
	default:
		return
	}
	s.handshake.waiting = false
}

func (h *handshake) cancel() {
	h.cancelled.Store(true)
	close(h.input)
}
