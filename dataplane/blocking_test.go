package dataplane_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane"
)

// blockingServer gives each connection a thread, which sleeps in read(2).
type blockingServer struct {
	pollsFirst bool          // waits for a connection's first bytes in poll(2)
	parses     bool          // or else has the same answer to everything
	signals    time.Duration // interrupts each thread this often
	acceptLag  time.Duration
}

func (s blockingServer) serve(t *testing.T, listener *net.TCPListener) {
	for {
		time.Sleep(s.acceptLag)
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_ = must(conn.SyscallConn()).Control(func(fd uintptr) {
				if err := s.converse(int(fd), conn); errors.Is(err, unix.EAGAIN) {
					t.Error("a blocking read gave EAGAIN")
				}
			})
		}()
	}
}

func (s blockingServer) converse(fd int, conn io.Writer) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if s.signals > 0 {
		defer interruptEvery(s.signals)()
	}
	if s.pollsFirst {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
	}
	err := unix.SetNonblock(fd, false)
	for requests := bufio.NewReader(blockingReader(fd)); err == nil; {
		if err = s.readHead(requests); err == nil {
			_, err = io.WriteString(conn, expand("HTTP/1.1 200 OK|Content-Length: 0||"))
		}
	}
	return err
}

func (s blockingServer) readHead(from *bufio.Reader) error {
	if s.parses {
		_, err := http.ReadRequest(from)
		return err
	}
	for {
		if line, err := from.ReadString('\n'); err != nil || line == "\r\n" {
			return err
		}
	}
}

type blockingReader int

func (fd blockingReader) Read(into []byte) (int, error) {
	n, err := unix.Read(int(fd), into)
	if n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// interruptEvery sends this thread a signal that Go handles with SA_RESTART.
func interruptEvery(period time.Duration) (stop func()) {
	thread, ticker, done := unix.Gettid(), time.NewTicker(period), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				_ = unix.Tgkill(unix.Getpid(), thread, unix.SIGURG)
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// probeLog closes done when the first probe ends.
type probeLog struct {
	slog.Handler
	ended sync.Once
	done  chan struct{}
}

func (*probeLog) Enabled(context.Context, slog.Level) bool { return true }

func (l *probeLog) Handle(_ context.Context, record slog.Record) error {
	if record.Message == "probed an endpoint for the fast path" {
		l.ended.Do(func() { close(l.done) })
	}
	return nil
}

func TestAServerThatBlocksGetsNoProof(t *testing.T) {
	for name, server := range map[string]blockingServer{
		"plain":                {parses: true},
		"polls first":          {parses: true, pollsFirst: true},
		"answers anything":     {},
		"takes signals":        {parses: true, signals: 150 * time.Millisecond},
		"is slow to accept it": {parses: true, acceptLag: 100 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			bpftest.Isolate(t, func(sandbox *bpftest.Sandbox) {
				listener, log := listenOn(t, "127.0.0.1:0"), &probeLog{Handler: slog.DiscardHandler, done: make(chan struct{})}
				go server.serve(t, listener)
				g := startFastGateway(t, sandbox, everythingTo(addressOf(listener)), func(o *dataplane.Options) { o.Log = slog.New(log) })
				g.takesFastPath()
				<-log.done
				if g.stats().ToBackends == 0 || g.takesFastPath() {
					t.Errorf("want a probe that paired, and then TCP: %+v", g.stats())
				}
			})
		})
	}
}
