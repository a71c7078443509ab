//go:build e2e

package overload

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/deploy/stress/rig"
)

// Each crowd keeps within every limit, and would together hold more than the cap.

func TestDribbledHeads(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		text := head("GET /", "web", field(64<<10-100))
		s.crowd(rig.Scale(2000, 8000), s.HTTP, func(net.Conn) {})
		for piece := range slices.Chunk([]byte(text), rig.Scale(22<<10, 4<<10)) {
			for i, conn := range s.conns {
				if _, _ = conn.Write(piece); i%500 == 0 {
					s.awaitEach()
				}
			}
		}
		s.awaitShedding()
		told := 0
		for _, conn := range s.conns {
			_, _ = io.WriteString(conn, "\r\n")
			if got := answer(bufio.NewReader(conn)); got == "503 memory limit exceeded" {
				told++
			}
			conn.Close()
		}
		if s.note("told", told); told == 0 {
			t.Error("nobody was told why")
		}
	})
}

func TestStalledStreams(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		s.crowd(rig.Scale(12, 60), s.HTTP, func(conn net.Conn) {
			f := newFrames(conn, http2.Setting{ID: http2.SettingInitialWindowSize})
			for range 128 {
				_, _ = f.request("GET", "source")
			}
		})
		s.awaitShedding()
	})
}

// A few bytes name a field in the compression table, so each head costs its client little.
func TestCompressedHeads(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		fields := slices.Repeat([]string{"a", strings.Repeat("x", 60)}, 900)
		s.crowd(rig.Scale(12, 60), s.HTTP, func(conn net.Conn) {
			f := newFrames(conn)
			for range 128 {
				_, _ = f.request("GET", "sink", fields...)
			}
		})
		s.awaitShedding()
	})
}

func TestUnreadResponses(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		s.crowd(rig.Scale(50, 2000), s.HTTP, func(conn net.Conn) { _, _ = io.WriteString(conn, head("GET /", "source")+"\r\n") })
		s.crowd(rig.Scale(150, 1000), s.HTTP, func(conn net.Conn) {
			_, _ = io.WriteString(conn, head("GET /last", "source", "Connection: close\r\n")+"\r\n")
		})
		s.crowd(rig.Scale(50, 1000), s.HTTPS, func(conn net.Conn) { _, _ = io.WriteString(s.secure(conn), head("GET /", "source")+"\r\n") })
		s.awaitShedding()
	})
}

func (s *scene) secure(conn net.Conn) *tls.Conn {
	return tls.Client(conn, &tls.Config{RootCAs: s.TLS.RootCAs, ServerName: s.Host})
}

// upload sends all of a body but its last byte.
func upload(host string, size int) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = io.WriteString(conn, head("POST /", host, fmt.Sprintf("Content-Length: %d\r\n", size))+"\r\n")
		_, _ = conn.Write(filler[:size-1])
	}
}

func TestRetryBuffers(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		s.crowd(rig.Scale(1200, 5000), s.HTTP, upload("sink", 128<<10))
		s.awaitShedding()
	})
}

func TestLaggingMirrors(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		s.crowd(rig.Scale(200, 600), s.HTTP, upload("mirrored", 1<<20))
		if s.shed() > 0 {
			t.Error("clients were shed for the sake of mirrors")
		}
	})
}

func TestUDPFlows(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		steady, err := s.dial("udp", udpAddress)
		rig.Must(t, err)
		flow, flows := s.ask(steady), rig.Scale(5000, 200000)
		for i := range flows {
			conn, err := net.DialUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 1+byte(i>>16), byte(i>>8), byte(i))}, steady.RemoteAddr().(*net.UDPAddr))
			rig.Must(t, err)
			_, _ = conn.Write([]byte("x"))
			if conn.Close(); i%50 == 0 && s.ask(steady) != flow {
				t.Fatalf("the steady flow was lost after %d others", i)
			}
		}
		s.note("flows", flows)
		s.note("descriptors", s.sluice.Metric("process_open_fds"))
	})
}

// ask returns the name of the connection's flow.
func (s *scene) ask(conn net.Conn) string {
	_ = conn.SetDeadline(time.Now().Add(rig.Patience))
	_, _ = conn.Write([]byte("x"))
	reply := make([]byte, 64)
	n, err := conn.Read(reply)
	rig.Must(s.t, err)
	return string(reply[:n])
}

// recorder keeps a ClientHello.
type recorder struct {
	net.Conn
	hello []byte
}

func (r *recorder) Write(p []byte) (int, error) {
	r.hello = append(r.hello, p...)
	return 0, errors.ErrUnsupported
}

// Each client repeats one hello, which costs it nothing, and leaves the handshake unfinished.
func TestHandshakeFlood(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		var r recorder
		_ = s.secure(&r).Handshake()
		s.crowd(rig.Scale(2000, 15000), s.HTTPS, func(conn net.Conn) {
			_, _ = conn.Write(r.hello)
			_, _ = conn.Read(make([]byte, 1))
		})
	})
}

func TestOneVeryFastConnection(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		size := rig.Scale[int64](256<<20, 1<<30)
		for _, conn := range []net.Conn{s.connect(s.HTTP), s.secure(s.connect(s.HTTPS))} {
			_, _ = io.WriteString(conn, head("GET /", "source")+"\r\n")
			_, err := io.CopyN(io.Discard, conn, size)
			rig.Must(t, err)
			conn.Close()
		}
		requests, conn := rig.Scale(50000, 2000000), s.connect(s.HTTP)
		go func() { _, _ = io.WriteString(conn, strings.Repeat(head("GET /", "nowhere")+"\r\n", requests)) }()
		for in := bufio.NewReader(conn); requests > 0; requests-- {
			if got := answer(in); !strings.HasPrefix(got, "404") {
				t.Fatalf("a pipelined request got %q", got)
			}
		}
	})
}
