//go:build e2e

package overload

import (
	"bytes"
	"fmt"
	"io"
	"net"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// frames is an HTTP/2 client that does only what it is told.
type frames struct {
	*http2.Framer
	block   bytes.Buffer
	encoder *hpack.Encoder
	next    uint32
}

func newFrames(conn net.Conn, settings ...http2.Setting) *frames {
	_, _ = io.WriteString(conn, http2.ClientPreface)
	f := &frames{Framer: http2.NewFramer(conn, conn), next: 1}
	f.encoder = hpack.NewEncoder(&f.block)
	_ = f.WriteSettings(settings...)
	return f
}

// request opens a stream, with any more names and values. A POST is left open.
func (f *frames) request(method, host string, more ...string) (id uint32, err error) {
	f.block.Reset()
	pairs := append([]string{":method", method, ":scheme", "http", ":authority", host + ".stress.test", ":path", "/"}, more...)
	for i := 0; i < len(pairs); i += 2 {
		_ = f.encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1]})
	}
	id, f.next = f.next, f.next+2
	return id, f.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: f.block.Bytes(), EndStream: method != "POST", EndHeaders: true})
}

// await returns the code and reason of the next frame of a type that ends something.
func (f *frames) await(kind http2.FrameType) string {
	for {
		frame, err := f.ReadFrame()
		if err != nil {
			return err.Error()
		}
		if away, ok := frame.(*http2.GoAwayFrame); ok {
			return fmt.Sprint(away.ErrCode, " ", string(away.DebugData()))
		} else if reset, ok := frame.(*http2.RSTStreamFrame); ok && kind == http2.FrameRSTStream {
			return fmt.Sprint(reset.ErrCode, " ", reset.StreamID)
		}
	}
}
