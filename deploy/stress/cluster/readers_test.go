//go:build e2e

package cluster

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/stress/rig"
	"sluice.dev/sluice/deploy/stress/wire"
)

// lateBy is time enough for a pod that had nothing to wait for to exit, and lose its network.
func lateBy() time.Duration { return rig.Scale(4*time.Second, 8*time.Second) }

// lateReaders have asked for replies that they have yet to read, like clients on slow links. What
// does not fit in their socket buffers fits in the gateway's, which can close and seem done.
type lateReaders []func() error

func startLateReaders(t *testing.T, by dialer) (readers lateReaders) {
	for size := int64(72 << 10); size <= 120<<10; size += 8 << 10 {
		readers = append(readers, askByHTTP(t, by, size), askByTCP(t, by, size))
	}
	return readers
}

func (readers lateReaders) finish(t *testing.T) {
	t.Helper()
	for _, read := range readers {
		if err := read(); err != nil {
			t.Errorf("a late reader: %v", err)
		}
	}
}

func askByHTTP(t *testing.T, by dialer, size int64) (read func() error) {
	conn, request := connect(t, by, ":8080"), wire.Request{ID: rand.Uint64(), Down: size}
	_, err := fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n%s: %v\r\n\r\n", webHost, wire.RequestField, request)
	rig.Must(t, err)
	return func() error {
		defer conn.Close()
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err == nil {
			defer response.Body.Close()
			err = wire.ExpectAll(response.Body, request.Reply())
		}
		return explain(err, "HTTP", size)
	}
}

func askByTCP(t *testing.T, by dialer, size int64) (read func() error) {
	conn, request := connect(t, by, ":8090"), wire.Request{ID: rand.Uint64(), Down: size}
	_, err := io.Copy(conn, request.Frame())
	rig.Must(t, err)
	rig.Must(t, conn.CloseWrite())
	return func() error {
		defer conn.Close()
		_, err := request.ExpectReplyFrame(conn)
		return explain(err, "TCP", size)
	}
}

func connect(t *testing.T, by dialer, address string) *net.TCPConn {
	conn, err := by(t.Context(), "tcp", address)
	rig.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	rig.Must(t, conn.SetDeadline(time.Now().Add(cluster.Patience/2)))
	tcp := conn.(*net.TCPConn)
	rig.Must(t, tcp.SetReadBuffer(32<<10)) // the kernel doubles it
	return tcp
}

func explain(err error, how string, size int64) error {
	if err != nil {
		return fmt.Errorf("%d bytes by %s: %w", size, how, err)
	}
	return nil
}
