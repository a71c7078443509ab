package dataplane_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane"
)

// littleMemory leaves traffic 4 MiB. GOMEMLIMIT keeps the limit off the test's own heap.
func littleMemory(t *testing.T) option {
	t.Setenv("GOMEMLIMIT", "off")
	return func(o *dataplane.Options) { o.Limits.Memory = 16 << 20 }
}

func TestShortOfMemoryTheHeaviestClientsGoAndAreToldWhy(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "ok")), littleMemory(t))
	bystander := g.dial()
	var heavy []net.Conn
	for range 200 {
		heavy = append(heavy, g.dial())
		_, _ = io.WriteString(heavy[len(heavy)-1], "GET / HTTP/1.1\r\nHost: a\r\nA: "+strings.Repeat("x", 60000))
		if statusOver(bystander, "a") != http.StatusOK {
			t.Fatal("a light client was shed")
		}
	}
	answer, _ := io.ReadAll(heavy[0])
	if !strings.HasPrefix(string(answer), "HTTP/1.1 503") || !strings.HasSuffix(string(answer), "memory limit exceeded\n") {
		t.Errorf("the first got %q", answer)
	}
	if s := g.stats(); s.Connections*60000 > 5<<20 || s.Connections < 20 || s.Shed == 0 {
		t.Errorf("%d connections are open, and %d were shed", s.Connections, s.Shed)
	}
}

func TestOneReadOfCompressedHeadsCannotOutrunTheBudget(t *testing.T) {
	g := startGateway(t, everythingTo(addressOf(listenOn(t, "127.0.0.1:0"))), littleMemory(t))
	var fields []string
	for range 900 {
		fields = append(fields, "a", strings.Repeat("x", 60))
	}
	p := g.dialFrames(t)
	g.Quiesce()
	g.Hold(func() {
		for id := uint32(1); id < 100; id += 2 {
			p.request(id, "GET", true, fields...)
		}
	})
	for {
		if away, ok := must(p.ReadFrame()).(*http2.GoAwayFrame); ok {
			if string(away.DebugData()) != "memory limit exceeded" || away.LastStreamID >= 99 {
				t.Errorf("got %q after stream %d", away.DebugData(), away.LastStreamID)
			}
			return
		}
	}
}

func TestConnectionsThatAskForNothingGiveWayAtTheLimit(t *testing.T) {
	const limit = 16
	g := startGateway(t, everythingTo(named(t, "ok")), func(o *dataplane.Options) { o.Limits.Connections = limit })
	for range limit {
		_, _ = io.WriteString(g.dial(), "GET /")
	}
	eventually(t, "a newcomer is served", func() bool {
		time.Sleep(100 * time.Millisecond)
		conn := g.dial()
		defer conn.Close()
		return statusOver(conn, "a") == http.StatusOK
	})
}

// A closed socket would keep its output in the kernel, unweighed.
func TestAConnectionStaysCountedWhileMuchOfItsResponseIsUnread(t *testing.T) {
	const size = 400 << 10
	g := startGateway(t, http1.routesTo(t, noiseBackend))
	conn := g.dial()
	_ = conn.SetReadBuffer(64 << 10)
	_, _ = fmt.Fprintf(conn, "GET /%d HTTP/1.0\r\n\r\n", size)
	eventually(t, "the exchange is over", func() bool { return g.stats().Requests[http.StatusOK] == 1 })
	if g.Quiesce(); g.stats().Connections != 1 {
		t.Error("the connection was closed")
	}
	response := must(http.ReadResponse(bufio.NewReader(conn), nil)) //nolint:bodyclose // closed below, but must hides that
	defer response.Body.Close()
	if got := digest(response.Body); got != digest(noise(size)) {
		t.Errorf("got %s", got)
	}
	conn.Close()
	eventually(t, "the connection is closed", func() bool { return g.stats().Connections == 0 })
}
