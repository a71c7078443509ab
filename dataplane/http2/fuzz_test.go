package http2

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link/linktest"
	"sluice.dev/sluice/dataplane/message"
)

// A script is frames with headers of four bytes: type, flags, stream and length. Unlike
// the wire's form, nearly any mutation of it is still a series of frames. A type from
// rawType up puts its payload on the wire as it is.
const rawType = 0xf0

func framesOf(script []byte) (wire []byte) {
	for len(script) >= 4 {
		kind, size := script[0], min(int(script[3]), len(script)-4)
		if kind < rawType {
			wire = append(wire, 0, 0, byte(size), kind%11, script[1], 0, 0, 0, script[2]%16)
		}
		wire, script = append(wire, script[4:4+size]...), script[4+size:]
	}
	return wire
}

// scriptWriter takes a Framer's output.
type scriptWriter []byte

func (s *scriptWriter) Write(frame []byte) (int, error) {
	*s = append(append(*s, frame[3], frame[4], frame[8], frame[2]), frame[frameHeaderSize:]...)
	return len(frame), nil
}

func seed(f *testing.F, first ...string) {
	var script scriptWriter
	var block bytes.Buffer
	framer, encoder := http2.NewFramer(&script, nil), hpack.NewEncoder(&block)
	headers := func(id uint32, end bool, pairs ...string) {
		block.Reset()
		for i := 0; i < len(pairs); i += 2 {
			_ = encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1]})
		}
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block.Next(2), EndStream: end, PadLength: 1})
		_ = framer.WriteContinuation(id, true, block.Bytes())
	}
	_ = framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 10}, http2.Setting{ID: http2.SettingHeaderTableSize, Val: 200})
	headers(1, false, append(first, "content-length", "3", "cookie", "a", "cookie", "b", "x", "y", "x", "y", "x", "y")...)
	headers(3, true, first...)
	_ = framer.WriteData(1, false, []byte("abc"))
	f.Add([]byte(script))
	headers(1, true, "sum", "1")
	_ = framer.WriteSettingsAck()
	_ = framer.WriteWindowUpdate(0, 100000)
	_ = framer.WriteWindowUpdate(1, 100000)
	_ = framer.WriteRSTStream(3, http2.ErrCodeCancel)
	_ = framer.WritePing(false, [8]byte{})
	_ = framer.WriteGoAway(1, http2.ErrCodeNo, nil)
	f.Add([]byte(script))
}

func fuzzCodec(b *linktest.Bench) *Codec {
	limits := config.DefaultLimits()
	limits.HeadBytes, limits.Streams = 300, 3
	return NewCodec(b.Loop, limits)
}

// granted is the most connection window that the input can have given.
func granted(input []byte) int {
	window := defaultWindow
	for framer := http2.NewFramer(nil, bytes.NewReader(input)); ; {
		frame, err := framer.ReadFrame()
		if update, ok := frame.(*http2.WindowUpdateFrame); ok && update.StreamID == 0 {
			window += int(update.Increment)
		} else if _, confined := errors.AsType[http2.StreamError](err); err != nil && !confined {
			return window
		}
	}
}

// checkOutput has x/net read all that we sent.
func checkOutput(t *testing.T, output []byte, window int) {
	framer, ended := http2.NewFramer(nil, bytes.NewReader(output)), map[uint32]bool{}
	framer.ReadMetaHeaders = hpack.NewDecoder(defaultTableSize, nil)
	for {
		frame, err := framer.ReadFrame()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return
		} else if err != nil {
			t.Fatalf("we sent a bad frame: %v (%v)", err, framer.ErrorDetail())
		}
		h := frame.Header()
		if h.Type == http2.FrameData {
			window -= int(h.Length)
		}
		content := h.Type == http2.FrameData || h.Type == http2.FrameHeaders
		if window < 0 || content && ended[h.StreamID] {
			t.Fatalf("we sent %v, leaving a window of %d; its stream had ended: %v", h, window, ended[h.StreamID])
		}
		if h.Type == http2.FrameRSTStream || content && h.Flags.Has(http2.FlagDataEndStream) {
			ended[h.StreamID] = true
		}
	}
}

func FuzzDownstream(f *testing.F) {
	seed(f, ":method", "POST", ":scheme", "http", ":authority", "a", ":path", "/?q")
	f.Fuzz(func(t *testing.T, script []byte) {
		input := framesOf(script)
		output := linktest.Run(t, input, func(b *linktest.Bench) {
			c := fuzzCodec(b)
			c.Serve(b.Conn, message.Client{}, &c.limits, b)
		})
		checkOutput(t, output, granted(input))
	})
}

func FuzzUpstream(f *testing.F) {
	seed(f, ":status", "200")
	f.Fuzz(func(t *testing.T, script []byte) {
		input := framesOf(script)
		output := linktest.Run(t, input, func(b *linktest.Bench) {
			u := new(Upstream)
			b.OnRoom = func() {
				for _, method := range []string{"GET", "HEAD", "POST"} {
					if u.HasRoom() {
						b.Request(method, u.Link)
					}
				}
			}
			u.Start(fuzzCodec(b), b.Conn, b, 0)
		})
		checkOutput(t, bytes.TrimPrefix(output, []byte(Preface)), granted(input))
	})
}
