// Package linktest runs a codec over given input, for fuzzing, and holds it to the
// contract of message.Stream.
package linktest

import (
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// BodySize is that of the bodies that the codec is given: more than HTTP/2's first window.
const BodySize = 70000

var body = make([]byte, BodySize)

// Bench serves one connection. It is the message.Handler of a downstream codec, and
// the pool of an upstream one.
type Bench struct {
	Loop *loop.Loop
	Conn *loop.Conn
	// OnRoom is called when an upstream codec is ready for requests.
	OnRoom func()

	t    *testing.T
	open int // links
	done chan struct{}
}

// Run feeds input to what start makes of a connection, ends the input, and returns
// the output.
func Run(t *testing.T, input []byte, start func(*Bench)) (output []byte) {
	l, err := loop.New(loop.Options{Patience: time.Second, Descriptors: new(atomic.Int64)})
	if err != nil {
		t.Fatal(err)
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	b := &Bench{Loop: l, t: t, done: make(chan struct{})}
	if b.Conn, err = l.Open(ends[0], nil); err != nil {
		t.Fatal(err)
	}
	start(b)
	peer := os.NewFile(uintptr(ends[1]), "peer")
	defer peer.Close()
	go func() {
		_, _ = peer.Write(input)
		_ = unix.Shutdown(ends[1], unix.SHUT_WR)
		output, _ = io.ReadAll(peer)
		<-b.done
		l.Post(l.Stop) // after a turn for what is still being delivered
	}()
	if l.Run(); b.open != 0 {
		t.Errorf("%d links outlived the connection", b.open)
	}
	return output
}

// Request sends one through the stream that link returns, with a body if it is a POST.
func (b *Bench) Request(method string, link func(peer message.Stream) message.Stream) {
	b.open++
	w := &witness{Bench: b, answered: true}
	w.other = link(w)
	w.other.WriteHead(&message.Head{Method: method, Path: "/", Host: "a", End: method != "POST", Length: message.UnknownLength})
	if method == "POST" {
		w.other.WriteBody(body)
		w.other.WriteEnd(nil)
	}
}

// Open implements message.Handler.
func (b *Bench) Open(downstream message.Stream, _ *message.Client) message.Stream {
	b.open++
	return &witness{Bench: b, other: downstream}
}

// Refuse implements message.Handler.
func (*Bench) Refuse(downstream message.Stream, _ *message.Client, failure message.Failure) {
	downstream.WriteHead(&message.Head{Status: failure.Status, End: true})
}

// Disconnected implements message.Handler.
func (b *Bench) Disconnected() { close(b.done) }

// Greeted implements http2.Pool.
func (b *Bench) Greeted() { b.OnRoom() }

// Idle implements http1.Pool.
func (b *Bench) Idle() { b.OnRoom() }

// Gone implements both pools.
func (b *Bench) Gone() { close(b.done) }

// Delivered implements http2.Pool.
func (*Bench) Delivered(int64) {}

// LeaveFastPath implements http2.Pool.
func (*Bench) LeaveFastPath() {}

// witness is the peer of a stream. It answers a request with its own fields.
type witness struct {
	*Bench
	other                              message.Stream
	fields                             []message.Field
	left                               int64
	begun, ended, answered, over, held bool
}

func (w *witness) check(ok bool, what string) {
	if !ok || w.over {
		w.t.Errorf("%s, with the link over: %v", what, w.over)
	}
}

func (w *witness) checkFields(fields []message.Field) {
	for _, field := range fields {
		w.check(httpguts.ValidHeaderFieldName(field.Name) && httpguts.ValidHeaderFieldValue(field.Value), "a bad field")
	}
}

func (w *witness) WriteHead(h *message.Head) {
	w.check(!w.begun, "a second head")
	w.checkFields(h.Fields)
	w.check(!strings.ContainsAny(h.Method+h.Path+h.Query+h.Host, " \r\n\x00"), "a bad request line")
	if h.Status == 0 || !h.Interim() {
		if w.begun, w.left, w.fields = true, h.Length, message.CloneFields(h.Fields); h.End {
			w.left = 0
			w.WriteEnd(nil)
		}
	}
}

func (w *witness) WriteBody(p []byte) {
	w.check(w.begun && !w.ended && (w.left < 0 || int64(len(p)) <= w.left), "a body out of place")
	w.left -= min(int64(len(p)), max(w.left, 0))
}

func (w *witness) WriteEnd(trailers []message.Field) {
	w.check(w.begun && !w.ended && w.left <= 0, "an end out of place")
	w.checkFields(trailers)
	if w.ended = true; !w.answered {
		w.other.WriteHead(&message.Head{Status: 200, Length: message.UnknownLength, Fields: w.fields})
		w.other.WriteBody(body)
		w.other.WriteEnd(trailers)
	}
	w.finish()
}

// Full holds back the first piece for a turn.
func (w *witness) Full() bool {
	if w.held {
		return false
	}
	w.held = true
	w.other.Resume()
	return true
}

func (w *witness) Resume()               { w.check(true, "Resume") }
func (w *witness) Reset(message.Failure) { w.finish() }

func (w *witness) finish() {
	w.check(true, "a second ending")
	w.over = true
	w.open--
}
