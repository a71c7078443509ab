//go:build e2e

package overload

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/deploy/stress/rig"
)

func head(line, host string, fields ...string) string {
	return line + " HTTP/1.1\r\nHost: " + host + ".stress.test\r\n" + strings.Join(fields, "")
}

func field(size int) string { return "A: " + string(filler[:size]) + "\r\n" }

// answer returns a response's status and body, or else "closed" or an error.
func answer(in *bufio.Reader) string {
	if _, err := in.Peek(1); err == io.EOF {
		return "closed"
	}
	response, err := http.ReadResponse(in, nil)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

// expect sends text, and requires an answer that starts with each of want in turn.
func (s *scene) expect(conn net.Conn, text string, want ...string) {
	_, _ = io.WriteString(conn, text)
	in := bufio.NewReader(conn)
	for _, want := range want {
		if got := answer(in); !strings.HasPrefix(got, want) {
			s.t.Errorf("%.50q: got %q, want %q", text, got, want)
		}
	}
}

func TestSizeLimits(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		began := time.Now()
		for _, c := range [][2]string{
			{head("GET /", "web", field(64<<10-100)), "200"},
			{head("GET /", "web", field(64<<10)), "431 head size limit exceeded"},
			{head("GET /", "web", strings.Repeat(field(1), 999)), "200"},
			{head("GET /", "web", strings.Repeat(field(1), 1000)), "431 header field count limit exceeded"},
			{head("GET /head", "source"), "502 bad response from the backend: head size limit exceeded"},
		} {
			s.expect(s.connect(s.HTTP), c[0]+"\r\n", c[1])
		}
		f := newFrames(s.connect(s.HTTP))
		for range 129 {
			_, _ = f.request("GET", "sink")
		}
		if got := f.await(http2.FrameRSTStream); got != "REFUSED_STREAM 257" {
			t.Errorf("the 129th stream: got %q", got)
		}
		s.note("answers", time.Since(began).Round(time.Millisecond))
	})
}

func TestTimeLimits(t *testing.T) {
	limit := rig.Scale(3*time.Second, 5*time.Second)
	var how setting
	for _, name := range []string{"head", "handshake", "silence", "idle", "tunnel"} {
		how.args = append(how.args, fmt.Sprintf("--%s-timeout=%v", name, limit))
	}
	how.args = append(how.args, fmt.Sprint("--connect-timeout=", limit-time.Second/2)) // or silence would come first
	play(t, how, func(s *scene) {
		s.addBlackHole()
		var cases sync.WaitGroup
		for _, c := range [][]string{
			{s.HTTP, head("GET /", "web"), "408 head timeout exceeded"},
			{s.HTTPS, "\x16\x03\x01", "closed"},
			{s.HTTP, head("GET /", "hole") + "\r\n", "504 backend connect timeout exceeded"},
			{s.HTTP, head("GET /", "sink") + "\r\n", "504 silence timeout exceeded by the backend"},
			{s.HTTP, head("POST /", "sink", "Content-Length: 1\r\n") + "\r\n", "408 silence timeout exceeded by the client"},
			{s.HTTP, head("GET /", "web") + "\r\n", "200", "closed"},
			{s.TCP, "GET", "unexpected EOF"}, // which is how net/http reports a reset
		} {
			began, conn := time.Now(), s.connect(c[0])
			cases.Go(func() {
				if s.expect(conn, c[1], c[2:]...); time.Since(began) < limit-time.Second {
					t.Errorf("%q ended after only %v", c[1], time.Since(began))
				}
			})
		}
		cases.Wait()
	})
}

// addBlackHole routes the host hole to an address from which nothing ever comes back.
func (s *scene) addBlackHole() {
	rig.Must(s.t, exec.Command("ip", "route", "add", "192.0.2.1", "dev", "lo").Run())
	s.SetEndpoints("hole", "192.0.2.1")
	s.route("hole", "hole", "")
	rig.Eventually(s.t, func() error {
		conn := s.connect(s.HTTP)
		_ = conn.SetDeadline(time.Now().Add(300 * time.Millisecond))
		_, _ = io.WriteString(conn, head("GET /", "hole")+"\r\n")
		if got := answer(bufio.NewReader(conn)); strings.HasPrefix(got, "404") || strings.HasPrefix(got, "50") {
			return fmt.Errorf("got %q", got)
		}
		return nil
	})
}

func TestDescriptorsRunOut(t *testing.T) {
	play(t, setting{wrap: []string{"prlimit", "--nofile=512"}, keptOnly: true}, func(s *scene) {
		newcomerGets := func(want string) {
			rig.Eventually(t, func() error {
				conn := s.connect(s.HTTP)
				_, _ = io.WriteString(conn, head("GET /", "web")+"\r\n")
				if got := answer(bufio.NewReader(conn)); !strings.HasPrefix(got, want) {
					return fmt.Errorf("got %q, want %q", got, want)
				}
				return nil
			})
		}
		s.crowd(280, s.HTTP, func(net.Conn) {})
		newcomerGets("503 connection limit exceeded")
		s.crowd(1000, s.HTTP, func(net.Conn) {})
		_, err := s.sluice.Ask("/healthz")
		rig.Must(t, err)
		began := time.Now()
		newcomerGets("200")
		s.note("newcomer", time.Since(began).Round(time.Millisecond))
	})
}

func TestFrameFloods(t *testing.T) {
	play(t, setting{}, func(s *scene) {
		for name, send := range map[string]func(*frames, int) error{
			"PING":     func(f *frames, _ int) error { return f.WritePing(false, [8]byte{}) },
			"SETTINGS": func(f *frames, _ int) error { return f.WriteSettings() },
			"DATA":     func(f *frames, _ int) error { return f.WriteData(1, false, nil) },
			"RST_STREAM": func(f *frames, _ int) error {
				id, _ := f.request("GET", "h2c")
				return f.WriteRSTStream(id, http2.ErrCodeCancel)
			},
			"CONTINUATION": func(f *frames, i int) error {
				if i == 0 {
					return f.WriteHeaders(http2.HeadersFrameParam{StreamID: 3})
				}
				return f.WriteContinuation(3, false, nil)
			},
		} {
			s.crowd(rig.Scale(4, 64), s.HTTP, func(conn net.Conn) {
				f := newFrames(conn)
				_, _ = f.request("POST", "sink")
				go func() {
					for i := 0; i < 1<<20 && send(f, i) == nil; i++ {
						continue
					}
				}()
				if got := f.await(http2.FrameGoAway); got != "ENHANCE_YOUR_CALM frame flood limit exceeded" {
					t.Errorf("%s: got %q", name, got)
				}
				conn.Close()
			})
		}
	})
}
