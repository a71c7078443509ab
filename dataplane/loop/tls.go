package loop

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"
)

const (
	recordHeaderSize = 5
	maxPlaintext     = 16 << 10
	// maxControlMessage is the most that crypto/tls gathers of a message such as a key update.
	maxControlMessage = 64 << 10
)

// secure runs crypto/tls over a Conn's buffers. It is the net.Conn that crypto/tls
// sees, and gives it whole records, one at a time. Nothing is then ever left
// inside crypto/tls, so the ciphertext buffer alone says whether there is more to read.
type secure struct {
	tls     *tls.Conn
	buffers *Pool
	in, out Buffer // ciphertext
	err     error  // from crypto/tls
	closed  bool   // close_notify is queued

	offered    []byte // what Read may give
	recordLeft int

	handshake      *handshake // nil once it is over
	handshakeBytes int        // that it has read

	// Since the handshake, for weighing.
	longestRecord int
	controlBytes  int // in records that gave no data
}

// recordSize is the size of the first record, or 0 if that is incomplete.
func recordSize(ciphertext []byte) int {
	if len(ciphertext) < recordHeaderSize {
		return 0
	}
	if size := recordHeaderSize + int(binary.BigEndian.Uint16(ciphertext[3:])); size <= len(ciphertext) {
		return size
	}
	return 0
}

// TLS returns the connection's TLS side, for its state, or nil.
func (c *Conn) TLS() *tls.Conn {
	if c.secure == nil {
		return nil
	}
	return c.secure.tls
}

// decrypt moves whole records to the input, and reports whether that added any.
func (c *Conn) decrypt() bool {
	s, before := c.secure, c.in.Len()
	s.offered = s.in.Bytes()
	for s.err == nil && recordSize(s.offered) > 0 && (c.in.Len() == before || c.in.Len() <= readSize-maxPlaintext) {
		room := min(len(s.offered), max(readSize-c.in.Len(), maxPlaintext))
		spare := c.in.Spare(s.buffers, room)
		offered := len(s.offered)
		n, err := s.tls.Read(spare[:cap(spare)])
		if n == 0 {
			s.controlBytes = min(s.controlBytes+offered-len(s.offered), maxControlMessage)
		}
		if c.in.Commit(n); err != nil && !errors.Is(err, errNoRecord) {
			s.err = err
		}
	}
	s.in.Consume(s.buffers, s.in.Len()-len(s.offered))
	s.offered = nil
	c.Consume(0)
	if s.out.Len() > 0 {
		c.Flush() // an alert or a key update
	}
	if s.out.Len() > maxUnreadCiphertext {
		s.err = errKeyUpdateFlood
	}
	return c.in.Len() > before
}

// maxUnreadCiphertext is far more than backpressure lets data reach. Only replies
// to a peer that asks for key updates and reads nothing can pass it.
const maxUnreadCiphertext = 8 << 20

var errKeyUpdateFlood = errors.New("the peer reads nothing")

// encrypt turns the queued output, and then extra, into records.
func (c *Conn) encrypt(extra []byte) {
	s := c.secure
	if s.handshake != nil || s.closed {
		return
	}
	if c.out.Len() > 0 && len(extra) > 0 { // let a head share a record with its body
		n := min(len(extra), maxPlaintext-c.out.Len()%maxPlaintext)
		c.out.Append(s.buffers, extra[:n])
		extra = extra[n:]
	}
	if size := c.out.Len() + len(extra); size > 0 {
		s.out.Spare(s.buffers, size+size/256+64)
	}
	for _, plaintext := range [2][]byte{c.out.Bytes(), extra} {
		if len(plaintext) > 0 {
			_, _ = s.tls.Write(plaintext) // fails only after an error that reading has reported
		}
	}
	c.out.Release(s.buffers)
	if c.ending != open && c.ending != cutting {
		s.closed = true
		_ = s.tls.CloseWrite()
	}
}

// Truncated reports that the input ended without TLS's close_notify, so that anyone on
// the path could have ended it. Ask once ReadErr is io.EOF.
func (c *Conn) Truncated() bool { return c.secure != nil && c.secure.err == nil }

func (s *secure) readErr(socketErr error) error {
	switch {
	case s.err != nil:
		return s.err
	case socketErr != nil && s.in.Len() > 0:
		return io.ErrUnexpectedEOF
	}
	return socketErr
}

func (s *secure) release(buffers *Pool) {
	s.in.Release(buffers)
	s.out.Release(buffers)
	if s.handshake != nil {
		s.handshake.cancel()
	}
}

// noRecord is temporary, so crypto/tls lets the read be tried again.
type noRecord struct{}

var errNoRecord error = noRecord{}

func (noRecord) Error() string   { return "no whole TLS record has arrived" }
func (noRecord) Timeout() bool   { return false }
func (noRecord) Temporary() bool { return true }

func (s *secure) Read(p []byte) (int, error) {
	for s.recordLeft == 0 {
		if s.recordLeft = recordSize(s.offered); s.recordLeft > 0 {
			if s.handshake == nil {
				s.longestRecord = max(s.longestRecord, s.recordLeft)
			}
			break
		}
		if s.handshake == nil {
			return 0, errNoRecord
		}
		if !s.handshake.awaitInput() {
			return 0, net.ErrClosed
		}
	}
	n := copy(p, s.offered[:s.recordLeft])
	s.offered, s.recordLeft = s.offered[n:], s.recordLeft-n
	return n, nil
}

func (s *secure) Write(p []byte) (int, error) {
	if s.handshake != nil {
		s.handshake.output = append(s.handshake.output, p...)
	} else {
		s.out.Append(s.buffers, p)
	}
	return len(p), nil
}

func (*secure) Close() error                     { return nil }
func (*secure) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*secure) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*secure) SetDeadline(time.Time) error      { return nil }
func (*secure) SetReadDeadline(time.Time) error  { return nil }
func (*secure) SetWriteDeadline(time.Time) error { return nil }
