// Package http2 is the HTTP/2 codec (RFC 9113). Downstream serves a client's
// connection and Upstream drives one to a backend. Both are a session, whose
// streams are message.Streams.
//
// x/net's Framer checks frame headers and handles the control frames, and its hpack
// holds the compression state. The payloads of DATA and HEADERS are read and
// written in place, as the Framer would copy them and allocate.
package http2

import (
	"bytes"
	"errors"
	"net/http"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// Preface is what a client sends first.
const Preface = http2.ClientPreface

const (
	frameHeaderSize = 9
	maxFrameSize    = 16 << 10 // the protocol's default, which we keep both ways
	defaultWindow   = 1<<16 - 1
	maxWindow       = 1<<31 - 1
	// streamWindow is the most that one stream can make us hold.
	streamWindow = 256 << 10
)

// Codec is what the HTTP/2 connections of one loop share.
type Codec struct {
	loop    *loop.Loop
	limits  config.Limits
	heads   loop.FreeList[message.Head]
	streams loop.FreeList[stream]
	block   []byte   // a header block being encoded
	crumbs  []string // cookies being joined
}

// NewCodec returns the codec for a loop. The limits are for backends.
func NewCodec(l *loop.Loop, limits config.Limits) *Codec { return &Codec{loop: l, limits: limits} }

// role is what differs between the two ends of a connection.
type role interface {
	// headers takes a header block that is not trailers, and so its head. st is
	// nil if no such stream is open.
	headers(st *stream, b *headerBlock) error
	// writeHead encodes a head for one of the role's streams.
	writeHead(st *stream, h *message.Head)
	// control follows each valid control frame.
	control(frame http2.Frame)
	// failure is what a stream's peer hears of a fault.
	failure(f *message.Fault) message.Failure
	// wrote follows each frame, except within a header block.
	wrote()
	// beforeLongBlock comes before a header block of several frames.
	beforeLongBlock()
	// beforeFrame comes before a DATA or HEADERS frame of that size.
	beforeFrame(size int)
	// abandoned comes before we cancel a stream.
	abandoned(st *stream, failure message.Failure)
	// streamClosed follows a stream's leaving the session.
	streamClosed()
}

// session is one connection.
type session struct {
	conn    *loop.Conn
	codec   *Codec
	limits  *config.Limits
	role    role
	serving bool // we are the server

	framer  *http2.Framer
	source  bytes.Reader // the frame that the framer is reading
	decoder *hpack.Decoder
	encoder encoder
	block   headerBlock
	blocks  int // that have ended
	// longestPieces is the size of the longest block or control frame that the libraries
	// have had to copy, as they keep their buffers.
	longestPieces int

	chatter, resets budget

	streams    map[uint32]*stream // those that are open on the wire
	lastStream uint32             // the highest that has been opened
	lastReset  uint32             // the highest that we have reset
	greeted    bool               // the peer's first SETTINGS has come
	heardAt    time.Duration      // of the last frame

	sendWindow    int
	widestWindow  int // that sendWindow has been
	initialWindow int // of new streams, for sending
	receive       window
	waiting       []*stream // for room to send
}

// framerOutput takes the framer's frames, one to a Write.
type framerOutput session

func (o *framerOutput) Write(p []byte) (int, error) {
	o.conn.Write(p)
	o.role.wrote()
	return len(p), nil
}

// start sends our settings.
func (s *session) start(c *Codec, conn *loop.Conn, r role, connectionWindow int, setting http2.Setting) {
	s.conn, s.codec, s.role = conn, c, r
	s.framer = http2.NewFramer((*framerOutput)(s), &s.source)
	s.framer.SetMaxReadFrameSize(maxFrameSize)
	s.decoder = hpack.NewDecoder(defaultTableSize, s.takeField)
	s.encoder.init()
	c.loop.Grow(sessionWeight)
	s.streams = map[uint32]*stream{}
	s.sendWindow, s.widestWindow, s.initialWindow = defaultWindow, defaultWindow, defaultWindow
	s.receive = window{size: connectionWindow, left: connectionWindow}

	// The framer's writes fail only for arguments that are not legal.
	_ = s.framer.WriteSettings(setting,
		http2.Setting{ID: http2.SettingInitialWindowSize, Val: streamWindow},
		http2.Setting{ID: http2.SettingMaxHeaderListSize, Val: uint32(s.limits.HeadBytes)})
	_ = s.framer.WriteWindowUpdate(0, uint32(connectionWindow-defaultWindow))
}

// readFrames handles input until there is none or more returns false.
func (s *session) readFrames(more func() bool) {
	for !s.conn.Finishing() && more() {
		if s.codec.loop.Overgrown() { // a few bytes of frames can stand for megabytes of heads
			s.conn.Wake()
			return
		}
		in := s.conn.Input()
		size := frameSize(in)
		if size == 0 {
			if !s.conn.Read() {
				return
			}
			continue
		}
		s.heardAt = s.codec.loop.Now()
		s.handleError(s.readFrame(in[:size]))
		if !s.conn.Finishing() {
			s.conn.Consume(size)
		}
	}
}

// frameSize is how much of in to handle as a frame, or 0 to wait for more. Of a
// frame that is too large, the header is enough.
func frameSize(in []byte) int {
	if len(in) < frameHeaderSize {
		return 0
	}
	length := int(in[0])<<16 | int(in[1])<<8 | int(in[2])
	switch {
	case length > maxFrameSize:
		return frameHeaderSize
	case len(in) < frameHeaderSize+length:
		return 0
	}
	return frameHeaderSize + length
}

var (
	errProtocol    = http2.ConnectionError(http2.ErrCodeProtocol)
	errFrameSize   = http2.ConnectionError(http2.ErrCodeFrameSize)
	errFlowControl = http2.ConnectionError(http2.ErrCodeFlowControl)
	errCompression = http2.ConnectionError(http2.ErrCodeCompression)
)

// limitError ends a connection with ENHANCE_YOUR_CALM, and is the GOAWAY's reason.
type limitError string

func (e limitError) Error() string { return string(e) }

const errFlood limitError = "frame flood limit exceeded"

func (s *session) readFrame(frame []byte) error {
	s.source.Reset(frame)
	header, err := s.framer.ReadFrameHeader()
	switch {
	case err != nil:
		return err
	case !s.greeted && (header.Type != http2.FrameSettings || header.Flags.Has(http2.FlagSettingsAck)):
		return errProtocol
	}
	switch payload := frame[frameHeaderSize:]; header.Type {
	case http2.FrameData:
		return s.readData(header, payload)
	case http2.FrameHeaders:
		return s.readHeaders(header, payload)
	case http2.FrameContinuation:
		return s.readContinuation(header, payload)
	case http2.FramePushPromise:
		return errProtocol
	}
	if header.Type > http2.FrameContinuation { // an extension
		return nil
	}
	s.longestPieces = max(s.longestPieces, len(frame))
	control, err := s.framer.ReadFrameForHeader(header)
	if err == nil {
		err = s.readControl(control)
	}
	if err == nil {
		s.role.control(control)
	}
	return err
}

// unpad removes a frame's padding.
func unpad(header http2.FrameHeader, payload []byte) ([]byte, error) {
	switch {
	case header.StreamID == 0:
		return nil, errProtocol
	case !header.Flags.Has(http2.FlagDataPadded): // the same bit as for HEADERS
		return payload, nil
	case len(payload) == 0:
		return nil, errFrameSize
	case int(payload[0]) >= len(payload):
		return nil, errProtocol
	}
	return payload[1 : len(payload)-int(payload[0])], nil
}

var brokeProtocol = message.NewFault(http.StatusBadRequest, "HTTP/2 protocol error")

func (s *session) handleError(err error) {
	if err == nil {
		return
	}
	if streamErr, ok := errors.AsType[http2.StreamError](err); ok {
		if err = errProtocol; !s.isIdle(streamErr.StreamID) { // an idle stream may not be reset
			s.resetStream(streamErr.StreamID, streamErr.Code, brokeProtocol)
			err = s.chargeReset()
		}
	}
	if code, ok := errors.AsType[http2.ConnectionError](err); ok {
		s.abort(http2.ErrCode(code), "")
	} else if limit, ok := errors.AsType[limitError](err); ok {
		s.abort(http2.ErrCodeEnhanceYourCalm, string(limit))
	} else if err != nil {
		s.abort(http2.ErrCodeFrameSize, "") // the framer's other errors are for wrong sizes
	}
}

// isIdle reports that a stream has never been opened. Servers open none, as we
// neither push nor allow it.
func (s *session) isIdle(id uint32) bool { return id > s.lastStream || id%2 == 0 }

// abort ends the connection for the peer's fault.
func (s *session) abort(code http2.ErrCode, reason string) {
	if s.conn.Finishing() {
		return
	}
	processed := s.lastStream
	if !s.serving {
		processed = 0
	}
	_ = s.framer.WriteGoAway(processed, code, []byte(reason))
	s.conn.Finish(true)
	s.dropStreams(func(*stream) message.Failure { return s.role.failure(brokeProtocol) })
}

// dropStreams closes the streams for which why gives a Failure.
func (s *session) dropStreams(why func(*stream) message.Failure) {
	for _, st := range s.streams {
		if failure := why(st); failure.Failed() {
			s.codec.loop.Guard(st, func() { st.drop(failure) })
		}
	}
}

// release follows the connection's close.
func (s *session) release(why func(*stream) message.Failure) {
	s.dropStreams(why)
	s.pump() // empties the queue
}
