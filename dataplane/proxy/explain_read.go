package proxy

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/http1"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

// headReader is a message.Handler that hands the first head, or its refusal, to use.
type headReader struct {
	upstream.Pending
	loop *loop.Loop
	use  func(*loop.Loop, *message.Head, message.Failure)
}

// readHead feeds text, which must end with a blank line, to the HTTP/1.1 codec through
// a socket pair, and calls use on its loop.
func readHead(text []byte, limits *config.Limits, use func(*loop.Loop, *message.Head, message.Failure)) error {
	l, err := loop.New(loop.Options{Patience: time.Second, Descriptors: new(atomic.Int64)})
	if err != nil {
		return err
	}
	client, conn, err := connectTo(l)
	if err != nil {
		l.Stop()
		l.Run()
		return err
	}
	defer client.Close()
	go func() {
		_, _ = client.Write(text) // fails if the codec has read enough to refuse it
	}()
	reader := &headReader{loop: l, use: use}
	http1.NewCodec(*limits).Serve(conn, message.Client{}, limits, reader)
	if l.Run(); reader.use != nil {
		return errors.New("that is not an HTTP request")
	}
	return nil
}

func connectTo(l *loop.Loop) (*os.File, *loop.Conn, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	client := os.NewFile(uintptr(ends[1]), "client")
	conn, err := l.Open(ends[0], nil)
	if err != nil {
		client.Close()
	}
	return client, conn, err
}

func (r *headReader) Open(message.Stream, *message.Client) message.Stream { return r }

func (r *headReader) WriteHead(h *message.Head) { r.finish(h, message.Failure{}) }

func (r *headReader) Refuse(_ message.Stream, _ *message.Client, failure message.Failure) {
	r.finish(nil, failure)
}

func (r *headReader) Disconnected() { r.loop.Stop() }

func (r *headReader) finish(h *message.Head, failure message.Failure) {
	if use := r.use; use != nil {
		r.use = nil
		use(r.loop, h, failure)
	}
	r.loop.Stop()
}
