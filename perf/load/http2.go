package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	// Those of the protocol, until a peer says otherwise.
	initialWindow, frameSize, tableSize = 65535, 16384, 4096
	// receiveWindow never holds a gateway back.
	receiveWindow = 1 << 30
)

// multiplexer is the client's side of an HTTP/2 connection.
type multiplexer struct {
	out     *bufio.Writer
	framer  *http2.Framer
	block   bytes.Buffer
	encoder *hpack.Encoder
	decoder *hpack.Decoder
	grpc    bool

	streams map[uint32]*stream
	nextID  uint32
	// decoding is the stream whose fields are being read.
	decoding *stream
	// uploading are the streams with some of their body left to send.
	uploading                []*stream
	sendWindow, streamWindow int
	received                 uint32
	// owes is set when something written is not a request, which the generator would flush.
	owes bool
}

type stream struct {
	call
	id                 uint32
	unsent             []byte
	credit             int // beyond the initial window; negative once that is being used
	rest               expected
	status, grpcStatus string
	ended              bool
}

func openHTTP2(in *bufio.Reader, out *bufio.Writer, grpc bool) (*multiplexer, error) {
	m := &multiplexer{
		out: out, framer: http2.NewFramer(out, in), grpc: grpc,
		streams: map[uint32]*stream{}, nextID: 1, sendWindow: initialWindow, streamWindow: initialWindow,
	}
	m.framer.SetReuseFrames()
	m.encoder, m.decoder = hpack.NewEncoder(&m.block), hpack.NewDecoder(tableSize, m.noteField)
	_, err := out.WriteString(http2.ClientPreface)
	return m, errors.Join(err,
		m.framer.WriteSettings(http2.Setting{ID: http2.SettingEnablePush}, http2.Setting{ID: http2.SettingInitialWindowSize, Val: receiveWindow}),
		m.framer.WriteWindowUpdate(0, receiveWindow), out.Flush())
}

func (m *multiplexer) send(c call) error {
	s := &stream{call: c, id: m.nextID, unsent: c.payload, rest: c.want}
	m.streams[s.id], m.nextID = s, m.nextID+2
	m.block.Reset()
	for _, field := range c.fields {
		_ = m.encoder.WriteField(field) // to memory
	}
	err := m.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: s.id, BlockFragment: m.block.Bytes(), EndHeaders: true, EndStream: len(s.unsent) == 0})
	if err != nil || len(s.unsent) == 0 {
		return err
	}
	m.uploading = append(m.uploading, s)
	return m.upload()
}

// upload sends as much of the bodies as the windows allow.
func (m *multiplexer) upload() error {
	for _, s := range m.uploading {
		for n := m.sendable(s); n > 0; n = m.sendable(s) {
			if err := m.framer.WriteData(s.id, n == len(s.unsent), s.unsent[:n]); err != nil {
				return err
			}
			s.unsent, s.credit, m.sendWindow = s.unsent[n:], s.credit-n, m.sendWindow-n
		}
	}
	m.uploading = slices.DeleteFunc(m.uploading, func(s *stream) bool { return len(s.unsent) == 0 })
	return nil
}

func (m *multiplexer) sendable(s *stream) int {
	return min(len(s.unsent), frameSize, m.sendWindow, m.streamWindow+s.credit)
}

func (m *multiplexer) receive() (call, error) {
	for {
		frame, err := m.framer.ReadFrame()
		if err != nil {
			return call{}, fmt.Errorf("waiting for a response: %w", err)
		}
		s := m.streams[frame.Header().StreamID]
		if err := errors.Join(m.handle(frame, s), m.payDebts()); err != nil {
			return call{}, err
		}
		if s != nil && s.ended && m.decoding == nil {
			delete(m.streams, s.id)
			return s.call, m.judge(s)
		}
	}
}

func (m *multiplexer) payDebts() error {
	if !m.owes {
		return nil
	}
	m.owes = false
	return errors.Join(m.upload(), m.out.Flush())
}

func (m *multiplexer) handle(frame http2.Frame, s *stream) error {
	switch frame := frame.(type) {
	case *http2.HeadersFrame:
		return m.readFields(s, frame.HeaderBlockFragment(), frame.HeadersEnded(), frame.StreamEnded())
	case *http2.ContinuationFrame:
		return m.readFields(s, frame.HeaderBlockFragment(), frame.HeadersEnded(), false)
	case *http2.DataFrame:
		return m.readData(s, frame)
	case *http2.WindowUpdateFrame:
		m.widen(s, frame)
	case *http2.SettingsFrame:
		return m.adopt(frame)
	case *http2.PingFrame:
		m.owes = true
		return m.framer.WritePing(true, frame.Data)
	case *http2.GoAwayFrame:
		return fmt.Errorf("the gateway sent GOAWAY with %v", frame.ErrCode)
	case *http2.RSTStreamFrame:
		if s != nil {
			return fmt.Errorf("the gateway reset a stream with %v", frame.ErrCode)
		}
	}
	return nil
}

var errNoStream = errors.New("a response came on a stream that is not open")

func (m *multiplexer) readFields(s *stream, fragment []byte, last, endsStream bool) error {
	if s == nil {
		return errNoStream
	}
	m.decoding, s.ended = s, s.ended || endsStream
	if _, err := m.decoder.Write(fragment); err != nil || !last {
		return err
	}
	if m.decoding = nil; s.status != "200" {
		return fmt.Errorf("unexpected response with status %q", s.status)
	}
	return m.decoder.Close()
}

func (m *multiplexer) noteField(field hpack.HeaderField) {
	switch field.Name {
	case ":status":
		m.decoding.status = field.Value
	case "grpc-status":
		m.decoding.grpcStatus = field.Value
	}
}

func (m *multiplexer) readData(s *stream, frame *http2.DataFrame) error {
	if s == nil || s.status == "" {
		return errNoStream
	}
	s.ended = frame.StreamEnded()
	_, err := s.rest.Write(frame.Data())
	if m.received += frame.Length; m.received > receiveWindow/2 {
		err = errors.Join(err, m.framer.WriteWindowUpdate(0, m.received))
		m.received, m.owes = 0, true
	}
	return err
}

func (m *multiplexer) widen(s *stream, frame *http2.WindowUpdateFrame) {
	if frame.StreamID == 0 {
		m.sendWindow += int(frame.Increment)
	} else if s != nil {
		s.credit += int(frame.Increment)
	}
	m.owes = m.owes || len(m.uploading) > 0
}

func (m *multiplexer) adopt(settings *http2.SettingsFrame) error {
	if settings.IsAck() {
		return nil
	}
	if window, set := settings.Value(http2.SettingInitialWindowSize); set {
		m.streamWindow = int(window)
	}
	if size, set := settings.Value(http2.SettingHeaderTableSize); set {
		m.encoder.SetMaxDynamicTableSizeLimit(size)
	}
	m.owes = true
	return m.framer.WriteSettingsAck()
}

func (m *multiplexer) judge(s *stream) error {
	if m.grpc && s.grpcStatus != "0" {
		return fmt.Errorf("a call ended with grpc-status %q", s.grpcStatus)
	}
	return s.rest.end()
}
