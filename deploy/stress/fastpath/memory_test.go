//go:build e2e

package fastpath

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/deploy/stress/rig"
)

// tcpBuffer caps each of a socket's two buffers, so that TCP's own share is known.
const tcpBuffer = 128 << 10

// mostMemory is a connection's two buffers, each overrun by a segment, and the window.
const mostMemory = 2*(tcpBuffer+64<<10) + bpf.Window

func (p pod) capBuffers() {
	limit := func() {
		for _, name := range []string{"tcp_rmem", "tcp_wmem"} { // each namespace has its own
			rig.Must(p.t, os.WriteFile("/proc/sys/net/ipv4/"+name, fmt.Appendf(nil, "4096 %d %[1]d", tcpBuffer), 0))
		}
	}
	limit()
	p.Do(p.t, limit)
}

var socketMemory = regexp.MustCompile(`skmem:\(r(\d+),.*?,f(\d+),w(\d+)`)

// kernelMemory adds up what both ends of the backend's connections are charged. That
// includes redirected bytes, and unlike the machine's totals, nothing of anyone else's.
func (p pod) kernelMemory() (bytes int) {
	list := func() string {
		return output(p.t, "ss", "-Htmn", "sport", rig.BackendHTTPPort, "or", "dport", rig.BackendHTTPPort)
	}
	sockets := list()
	p.Do(p.t, func() { sockets += list() })
	for _, match := range socketMemory.FindAllStringSubmatch(sockets, -1) {
		for _, digits := range match[1:] {
			n, _ := strconv.Atoi(digits) // as the pattern ensures
			bytes += n
		}
	}
	return bytes
}

// peakMemory watches until the figure is at least floor, and has stopped rising for a second.
func (p pod) peakMemory(floor int) (peak int) {
	var rose time.Time
	rig.Eventually(p.t, func() error {
		if now := p.kernelMemory(); now > peak {
			peak, rose = now, time.Now()
		}
		if peak < floor || time.Since(rose) < time.Second {
			time.Sleep(100 * time.Millisecond)
			return errors.New("kernel memory has not settled")
		}
		return nil
	})
	return peak
}

// stalledMemory sends the whole script, and reads no response until memory has settled.
func (s *site) stalledMemory(p pod) int {
	var conns []net.Conn
	for _, step := range s.script {
		conn, err := step.send()
		rig.Must(s.t, err)
		defer conn.Close()
		conns = append(conns, conn)
	}
	peak := p.peakMemory(len(conns) * bpf.Window)
	for i, step := range s.script {
		rig.Must(s.t, conns[i].SetDeadline(time.Now().Add(rig.Patience)))
		if got := step.receive(conns[i]); got != whole {
			s.t.Errorf("after the stall, step %d was %s", i, got)
		}
	}
	return peak
}

func TestClientsStopReading(t *testing.T) {
	inSite(t, func(s *site) {
		s.script = make([]step, rig.Scale(20, 200))
		for i := range s.script {
			s.script[i] = step{offset: i, size: 4 << 20, piece: 4 << 10, pad: "pad", ending: keep, lane: 1 + i}
		}
		p := s.newPod()
		p.capBuffers()
		serveGo(t, p.listen(), respond)
		s.route(p.IPv4.String())
		s.serve("on")
		s.awaitProbes(true, 1)
		fast, redirected := s.stalledMemory(p)/len(s.script), s.fromBackend()
		s.serve("off")
		plain := s.stalledMemory(p) / len(s.script)
		if fast > mostMemory || redirected < len(s.script)*bpf.Window/2 {
			t.Errorf("%d bytes a connection with %d redirected in all, want at most %d", fast, redirected, mostMemory)
		}
		rig.Report(t, "%d stalled responses of 4 MiB, %d bytes redirected; kernel memory for each %d KiB, and %d KiB by TCP",
			len(s.script), redirected, fast>>10, plain>>10)
	})
}

// gate stops a server reading, on every connection, while it is locked.
type gate struct {
	net.Listener
	sync.RWMutex
}

type gatedConn struct {
	net.Conn
	gate *gate
}

func (g *gate) Accept() (net.Conn, error) {
	conn, err := g.Listener.Accept()
	return gatedConn{conn, g}, err
}

func (c gatedConn) Read(into []byte) (int, error) {
	c.gate.RLock()
	c.gate.RUnlock() //nolint:staticcheck // only waiting
	return c.Conn.Read(into)
}

func TestBackendStopsReading(t *testing.T) {
	inSite(t, func(s *site) {
		p := s.newPod()
		p.capBuffers()
		g, upload := &gate{Listener: p.listen()}, step{size: 4 << 20, piece: 1 << 20, pad: strings.Repeat("x", 2000), ending: keep, upload: true}
		var once sync.Once
		stopped := make(chan struct{})
		serveGo(t, g, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				once.Do(func() { g.Lock(); close(stopped) })
			}
			respond(w, r)
		})
		s.h2c = true
		s.route(p.IPv4.String())
		s.serve("on")
		s.awaitProbes(true, 1)

		result := make(chan outcome)
		go func() { result <- s.client(upload) }()
		<-stopped
		peak := p.peakMemory(0) // HTTP/2's own window would allow a megabyte
		g.Unlock()
		if got := <-result; got != whole || peak > mostMemory || s.toBackend() < 1000 {
			t.Errorf("the upload was %s, with %d bytes redirected and %d of kernel memory", got, s.toBackend(), peak)
		}
		rig.Report(t, "a stalled upload of 4 MiB over h2c, %d bytes redirected; kernel memory %d KiB", s.toBackend(), peak>>10)
	})
}
