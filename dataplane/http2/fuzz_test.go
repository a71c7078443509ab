package http2

import (
	"bytes"
	"io"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// witness is the peer of a stream, and holds it to the contract of message.Stream.
type witness struct {
	*bench
	other      message.Stream
	left       int64
	begun      bool
	ended      bool
	answered   bool
	over       bool
	holdsFirst bool
}

// bench serves one fuzzed connection.
type bench struct {
	t       *testing.T
	loop    *loop.Loop
	open    int // links
	started func()
	done    chan struct{}
}

func (w *witness) check(ok bool, what string) {
	if !ok || w.over {
		w.t.Errorf("%s, with the link over: %v", what, w.over)
	}
}

func (w *witness) WriteHead(h *message.Head) {
	w.check(!w.begun, "a second head")
	for _, field := range h.Fields {
		w.check(httpguts.ValidHeaderFieldName(field.Name) && httpguts.ValidHeaderFieldValue(field.Value), "a bad field")
	}
	w.check(!bytes.ContainsAny([]byte(h.Method+h.Path+h.Query+h.Host), " \r\n\x00"), "a bad request line")
	if h.Status == 0 || !h.Interim() {
		if w.begun, w.left = true, h.Length; h.End {
			w.left = 0
			w.WriteEnd(nil)
		}
	}
}

func (w *witness) WriteBody(p []byte) {
	w.check(w.begun && !w.ended && (w.left < 0 || int64(len(p)) <= w.left), "a body out of place")
	w.left -= min(int64(len(p)), max(w.left, 0))
}

func (w *witness) WriteEnd([]message.Field) {
	w.check(w.begun && !w.ended && w.left <= 0, "an end out of place")
	if w.ended = true; !w.answered {
		w.other.WriteHead(&message.Head{Status: 200, Length: message.UnknownLength})
		w.other.WriteBody(make([]byte, 70000)) // more than the first window
		w.other.WriteEnd(nil)
	}
	w.finish()
}

// Full holds back the first piece for a turn.
func (w *witness) Full() bool {
	if w.holdsFirst {
		w.holdsFirst = false
		w.other.Resume()
		return true
	}
	return false
}

func (w *witness) Resume()               { w.check(true, "Resume") }
func (w *witness) Reset(message.Failure) { w.finish() }

func (w *witness) finish() {
	w.check(true, "a second ending")
	w.over = true
	w.open--
}

func (b *bench) Open(downstream message.Stream, _ *message.Client) message.Stream {
	b.open++
	return &witness{bench: b, other: downstream, holdsFirst: true}
}

func (*bench) Refuse(downstream message.Stream, failure message.Failure) {
	downstream.WriteHead(&message.Head{Status: failure.Status, End: true})
}

func (b *bench) Disconnected() { close(b.done) }
func (b *bench) Greeted()      { b.started() }
func (b *bench) Gone()         { close(b.done) }
func (*bench) Delivered(int64) {}
func (*bench) LeaveFastPath()  {}

// run feeds input to what start makes of a connection, and then ends the input.
func run(t *testing.T, input []byte, start func(*bench, *Codec, *loop.Conn)) {
	l, err := loop.New(loop.Options{Patience: time.Second, Descriptors: new(atomic.Int64)})
	if err != nil {
		t.Fatal(err)
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := l.Open(ends[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	b, limits := &bench{t: t, loop: l, done: make(chan struct{})}, config.DefaultLimits()
	limits.HeadBytes, limits.Streams = 300, 3
	start(b, NewCodec(l, limits), conn)
	peer := os.NewFile(uintptr(ends[1]), "peer")
	defer peer.Close()
	go func() {
		_, _ = peer.Write(input)
		_ = unix.Shutdown(ends[1], unix.SHUT_WR)
		_, _ = io.Copy(io.Discard, peer)
		<-b.done
		l.Post(l.Stop) // after a turn for what is still being delivered
	}()
	if l.Run(); b.open != 0 {
		t.Errorf("%d links outlived the connection", b.open)
	}
}

func seed(f *testing.F, first ...string) {
	var wire, block bytes.Buffer
	framer, encoder := http2.NewFramer(&wire, nil), hpack.NewEncoder(&block)
	headers := func(id uint32, end bool, pairs ...string) {
		block.Reset()
		for i := 0; i < len(pairs); i += 2 {
			_ = encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1]})
		}
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block.Next(2), EndStream: end, PadLength: 1})
		_ = framer.WriteContinuation(id, true, block.Bytes())
	}
	_ = framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 10})
	headers(1, false, append(first, "content-length", "3", "cookie", "a", "cookie", "b")...)
	headers(3, true, first...)
	_ = framer.WriteData(1, false, []byte("abc"))
	f.Add(bytes.Clone(wire.Bytes()))
	headers(1, true, "sum", "1")
	_ = framer.WriteWindowUpdate(1, 100000)
	_ = framer.WriteRSTStream(3, http2.ErrCodeCancel)
	_ = framer.WritePing(false, [8]byte{})
	_ = framer.WriteGoAway(1, http2.ErrCodeNo, nil)
	f.Add(wire.Bytes())
}

func FuzzDownstream(f *testing.F) {
	seed(f, ":method", "POST", ":scheme", "http", ":authority", "a", ":path", "/?q")
	f.Fuzz(func(t *testing.T, input []byte) {
		run(t, input, func(b *bench, codec *Codec, conn *loop.Conn) { codec.Serve(conn, message.Client{}, b) })
	})
}

func FuzzUpstream(f *testing.F) {
	seed(f, ":status", "200")
	f.Fuzz(func(t *testing.T, input []byte) {
		run(t, input, func(b *bench, codec *Codec, conn *loop.Conn) {
			u := new(Upstream)
			b.started = func() {
				for i := 0; i < 3 && u.HasRoom(); i++ {
					b.open++
					w := &witness{bench: b, answered: true, holdsFirst: true}
					w.other = u.Link(w)
					w.other.WriteHead(&message.Head{Method: "GET", Path: "/", Host: "a", End: true, Length: message.UnknownLength})
				}
			}
			u.Start(codec, conn, b, 0)
		})
	})
}
