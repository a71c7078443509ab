package node

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"sluice.dev/sluice/bpf/bpftest"
)

func TestDeliveryWaitsForASlowReader(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
			reader := closedWithOutput(t, address)
			ended, end := context.WithCancel(t.Context())
			end()
			if err := AwaitDelivery(ended); !errors.Is(err, context.Canceled) {
				t.Errorf("before the reader at %s has read: %v", address, err)
			}
			go func() { _, _ = io.Copy(io.Discard, reader) }()
			patient, cancel := context.WithTimeout(t.Context(), time.Minute)
			if err := AwaitDelivery(patient); err != nil {
				t.Error(err)
			}
			cancel()
		}
	})
}

// closedWithOutput gives a connection whose peer has filled the buffers and closed.
func closedWithOutput(t *testing.T, address string) net.Conn {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	reader, dialErr := net.Dial("tcp", listener.Addr().String())
	writer, acceptErr := listener.Accept()
	if err := errors.Join(dialErr, acceptErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { reader.Close() })
	defer writer.Close()
	for written := 1; written > 0; {
		_ = writer.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
		if written, err = writer.Write(make([]byte, 1<<20)); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal(err)
		}
	}
	return reader
}
