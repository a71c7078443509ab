package interop

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"
)

const (
	warmUpSize = kib
	// stillness is how long a sender must make no progress to count as blocked.
	stillness = 500 * time.Millisecond
)

// A transfer is a body on its way between a client and a backend, first a small one and then a huge one.
type transfer struct {
	upload   bool
	atSocket bool // the valve is on the receiver's connection, and not on the body
	valve    *valve

	size, sent atomic.Int64
	enough     atomic.Int64 // bytes after which the receiver is content
	ended      chan error   // the receiver's verdict
}

func (x *transfer) start(size int64, run func()) {
	x.size.Store(size)
	x.enough.Store(size)
	x.sent.Store(0)
	go run()
}

// tuning is for the client, or else for the backend.
func (x *transfer) tuning(client bool) tuning {
	if x.atSocket && client != x.upload {
		return tuning{window: gib, socket: x.valve}
	}
	return tuning{}
}

func (x *transfer) source() io.Reader {
	body := payload(int(x.size.Load()))
	return readerFunc(func(p []byte) (int, error) {
		n, err := body.Read(p)
		x.sent.Add(int64(n))
		return n, err
	})
}

// sink compares what comes with what was sent, until it has had enough.
func (x *transfer) sink(body io.Reader) {
	if !x.atSocket {
		body = x.valve.reader(body)
	}
	want := payload(int(x.size.Load()))
	got, expected := make([]byte, warmUpSize), make([]byte, warmUpSize)
	for read := int64(0); read < x.enough.Load(); read += warmUpSize {
		_, err := io.ReadFull(body, got)
		if _, _ = want.Read(expected); err == nil && !bytes.Equal(got, expected) {
			err = errors.New("the body differs")
		}
		if err != nil {
			x.fail(fmt.Errorf("after %d bytes: %w", read, err))
			return
		}
	}
	x.ended <- nil
}

// fail reports an error, unless enough are waiting. Those of a finished test go unread.
func (x *transfer) fail(err error) {
	select {
	case x.ended <- err:
	default:
	}
}

// awaitStall returns when the receiver has stopped, and that has blocked the sender.
func (x *transfer) awaitStall(t *testing.T) {
	t.Helper()
	last, since := int64(0), time.Now()
	eventually(t, func() error {
		if len(x.ended) > 0 {
			t.Fatalf("the transfer ended: %v", <-x.ended)
		}
		if sent := x.sent.Load(); sent != last || !x.valve.reached() {
			last, since = sent, time.Now()
		}
		if time.Since(since) < stillness {
			return fmt.Errorf("no stall, with %d bytes sent", last)
		}
		return nil
	})
}
