package dataplane_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A script plays both the client and the backend, byte for byte. In its texts "|"
// is CRLF, and "<forwarded>" is the fields that the gateway adds for Host "a".
type script []step

type step func(*play)

var expand = strings.NewReplacer("|", "\r\n", "<forwarded>",
	"X-Real-IP: 127.0.0.1\r\nX-Forwarded-For: 127.0.0.1\r\nX-Forwarded-Proto: http\r\nX-Forwarded-Host: a\r\n").Replace

type side int

const (
	client side = iota
	backend
)

func (s side) String() string { return [...]string{"client", "backend"}[s] }

type peer struct {
	*net.TCPConn
	in *bufio.Reader
}

// play is one performance of a script.
type play struct {
	t        *testing.T
	gateway  *gateway
	listener *net.TCPListener
	peers    [2]*peer
	cut      int // where each send is split; everyByte for everywhere
	longest  int // of the sends so far
}

const everyByte = -1

// run plays the script whole, then split at each byte in turn, then a byte at a time.
func (s script) run(t *testing.T) {
	t.Helper()
	listener := listenOn(t, "127.0.0.1:0")
	s.runOn(t, startGateway(t, everythingTo(addressOf(listener))), listener)
}

func (s script) runOn(t *testing.T, g *gateway, listener *net.TCPListener) {
	t.Helper()
	longest := s.play(t, g, listener, 0)
	for cut := 1; cut < longest; cut++ {
		s.play(t, g, listener, cut)
	}
	s.play(t, g, listener, everyByte)
}

// once plays the script without splitting it.
func (s script) once(t *testing.T, options ...option) {
	t.Helper()
	listener := listenOn(t, "127.0.0.1:0")
	s.play(t, startGateway(t, everythingTo(addressOf(listener)), options...), listener, 0)
}

func (s script) play(t *testing.T, g *gateway, listener *net.TCPListener, cut int) int {
	t.Helper()
	p := &play{t: t, gateway: g, listener: listener, cut: cut}
	for _, step := range s {
		step(p)
	}
	for s := range p.peers {
		if p.peers[s] != nil {
			side(s).resets()(p)
		}
	}
	return p.longest
}

func (p *play) fatalf(format string, args ...any) {
	p.t.Helper()
	p.t.Fatalf("split at %d: %s", p.cut, fmt.Sprintf(format, args...))
}

// peer connects a side on first use.
func (p *play) peer(s side) *peer {
	if p.peers[s] != nil {
		return p.peers[s]
	}
	var conn *net.TCPConn
	if s == client {
		conn = p.gateway.dial()
	} else {
		_ = p.listener.SetDeadline(time.Now().Add(patience))
		var err error
		if conn, err = p.listener.AcceptTCP(); err != nil {
			p.fatalf("the backend got no connection: %v", err)
		}
		_ = conn.SetDeadline(time.Now().Add(patience))
	}
	p.peers[s] = &peer{conn, bufio.NewReader(conn)}
	return p.peers[s]
}

// sends waits for the gateway to read each piece, so that no two are read as one.
// The gateway may hang up part-way; later steps find out whether it should have.
func (s side) sends(text string) step {
	text = expand(text)
	return func(p *play) {
		p.longest = max(p.longest, len(text))
		size := p.cut
		for rest := text; rest != ""; rest = rest[size:] {
			if p.cut == everyByte {
				size = 1
			} else if size == 0 || size > len(rest) || rest != text {
				size = len(rest)
			}
			_, _ = io.WriteString(p.peer(s), rest[:size])
			p.gateway.Quiesce()
		}
	}
}

func (s side) gets(want string) step {
	want = expand(want)
	return func(p *play) {
		var got []byte
		for len(got) < len(want) {
			c, err := p.peer(s).in.ReadByte()
			if got = append(got, c); err != nil || c != want[len(got)-1] {
				more, _ := p.peer(s).in.Peek(p.peer(s).in.Buffered())
				p.fatalf("the %s got\n%q (%v), want\n%q", s, append(got, more...), err, want)
			}
		}
	}
}

// getsChunked reads up to the trailers. Where the chunks divide is not promised.
func (s side) getsChunked(want string) step {
	return func(p *play) {
		if got, err := io.ReadAll(httputil.NewChunkedReader(p.peer(s).in)); err != nil || string(got) != expand(want) {
			p.fatalf("the %s got the chunked body %q (%v), want %q", s, got, err, want)
		}
	}
}

// answered expects one of the gateway's own answers.
func answered(status int, reason string) step {
	return func(p *play) {
		response, err := http.ReadResponse(p.peer(client).in, nil)
		if err != nil {
			p.fatalf("the client got no answer: %v", err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != status || !strings.Contains(string(body), reason) || strings.Contains(string(body), "127.") {
			p.fatalf("the client got %d %q (%v), want %d %q", response.StatusCode, body, err, status, reason)
		}
	}
}

func (s side) seesEnd(want error) step {
	return func(p *play) {
		if c, err := p.peer(s).in.ReadByte(); !errors.Is(err, want) {
			p.fatalf("the %s read %q (%v), want %v", s, c, err, want)
		}
	}
}

func (s side) seesEOF() step   { return s.seesEnd(io.EOF) }
func (s side) seesReset() step { return s.seesEnd(syscall.ECONNRESET) }

// isDropped expects the gateway to close, after anything or nothing.
func (s side) isDropped() step {
	return func(p *play) {
		if _, err := io.Copy(io.Discard, p.peer(s).in); err != nil && !errors.Is(err, syscall.ECONNRESET) {
			p.fatalf("the %s's connection was not closed: %v", s, err)
		}
		s.closes()(p)
	}
}

func (s side) halfCloses() step {
	return func(p *play) {
		_ = p.peer(s).CloseWrite()
		p.gateway.Quiesce()
	}
}

// closes ends a connection. The side's next step is on a new one.
func (s side) closes() step {
	return func(p *play) {
		p.peer(s).Close()
		p.peers[s] = nil
		p.gateway.Quiesce()
	}
}

func (s side) resets() step {
	return func(p *play) {
		_ = p.peer(s).SetLinger(0)
		s.closes()(p)
	}
}

func (s script) then(more ...step) script { return append(s[:len(s):len(s)], more...) }

// Common pieces.
var (
	plainRequest = script{
		client.sends("GET / HTTP/1.1|Host: a||"),
		backend.gets("GET / HTTP/1.1|Host: a|<forwarded>|"),
	}
	plainResponse = script{
		backend.sends("HTTP/1.1 200 OK|Content-Length: 2||ok"),
		client.gets("HTTP/1.1 200 OK|Content-Length: 2||ok"),
	}
	// oneMore shows that both connections are still in step.
	oneMore = plainRequest.then(plainResponse...)
)

func runAll(t *testing.T, scripts map[string]script) {
	for name, s := range scripts {
		t.Run(name, func(t *testing.T) { s.run(t) })
	}
}
