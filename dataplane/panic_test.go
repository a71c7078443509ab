package dataplane_test

import (
	"bytes"
	"crypto"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// minefield stands between the codecs and the proxy of one loop, and panics now and then
// before or after any call between them.
type minefield struct {
	message.Handler
	random *rand.Rand
	armed  atomic.Bool
}

func (f *minefield) due() bool { return f.armed.Load() && f.random.IntN(150) == 0 }

func (f *minefield) step() {
	if f.due() {
		panic("a mine")
	}
}

func (f *minefield) Open(downstream message.Stream, client *message.Client) message.Stream {
	f.step()
	return mined{f.Handler.Open(mined{downstream, f}, client), f}
}

// Sending and Received make it a loop.Meter, which is called within reads and writes.
func (f *minefield) Sending(int)       { f.step() }
func (f *minefield) Received(int) bool { f.step(); return true }

type mined struct {
	message.Stream
	field *minefield
}

func (m mined) around(call func()) {
	m.field.step()
	call()
	m.field.step()
}

// WriteHead may add a field without a name, which stops HTTP/2's encoder halfway.
func (m mined) WriteHead(h *message.Head) {
	if m.field.due() {
		h.Add("", "", message.EndToEnd)
	}
	m.around(func() { m.Stream.WriteHead(h) })
}

func (m mined) WriteBody(p []byte)         { m.around(func() { m.Stream.WriteBody(p) }) }
func (m mined) WriteEnd(t []message.Field) { m.around(func() { m.Stream.WriteEnd(t) }) }
func (m mined) Resume()                    { m.around(m.Stream.Resume) }

func (m mined) Reset(failure message.Failure) {
	m.Stream.Reset(failure)
	m.field.step()
}

// tagged echoes a field that repeats, and so goes through HTTP/2's tables.
func tagged(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Tag", r.Header.Get("Tag"))
	if r.URL.Path == "/late" {
		<-r.Context().Done()
		return
	}
	noiseBackend(w, r)
}

// attemptTransfer allows a request to fail, but not to hang or to succeed wrongly.
func (g *gateway) attemptTransfer(random *rand.Rand) (succeeded bool) {
	size, tag := random.IntN(1<<random.IntN(18)), fmt.Sprint(random.IntN(8))
	request := must(http.NewRequest(http.MethodGet, g.url(fmt.Sprint("/", size)), nil))
	switch random.IntN(16) {
	case 0:
		request.URL.Path = "/late"
	case 1, 2, 3, 4:
		request = must(http.NewRequest(http.MethodPost, g.url("/"), noise(size)))
	}
	request.Header.Set("Tag", tag)
	began := time.Now()
	defer func() {
		if time.Since(began) >= patience {
			g.t.Errorf("%s %s hung", request.Method, request.URL)
		}
	}()
	response, err := g.client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return false
	}
	got := string(body)
	if request.Method == http.MethodGet {
		got = digest(bytes.NewReader(body))
	}
	if got != digest(noise(size)) || response.Header.Get("Tag") != tag {
		g.t.Errorf("%s %s with tag %s looks whole, but gave %q with tag %s", request.Method, request.URL, tag, got, response.Header.Get("Tag"))
	}
	return true
}

func TestPanicsUnderLoadCorruptAndLeakNothing(t *testing.T) {
	forEachPairing(t, func(t *testing.T, front, back dialect) {
		r := back.routesTo(t, tagged)
		r.prefix("/late", config.Rule{Backends: r.entries[0].Value.Backends, Timeouts: config.Timeouts{Set: true, Request: time.Millisecond}})
		g, field := front.start(t, r), &minefield{random: rand.New(rand.NewPCG(1, 2))}
		spare := g.SpareDescriptors()
		g.Interpose(func(h message.Handler) message.Handler { field.Handler = h; return field })
		field.armed.Store(true)
		var clients sync.WaitGroup
		var successes atomic.Int32
		for seed := range uint64(4) {
			clients.Go(func() {
				for random := rand.New(rand.NewPCG(seed, 3)); (g.stats().Panics < 25 || successes.Load() < 25) && !t.Failed(); {
					if g.attemptTransfer(random) {
						successes.Add(1)
					}
					_ = g.OnEachLoop(func(l *loop.Loop) { l.EachConn(func(c *loop.Conn) { c.Meter = field }) })
				}
			})
		}
		clients.Wait()
		field.armed.Store(false)
		eventually(t, "every client's connection is counted as closed", func() bool {
			g.client.CloseIdleConnections()
			return g.stats().Connections == 0
		})
		g.Quiesce()
		before := g.stats().Panics
		g.transfer(2, 17)
		g.apply(everythingTo())
		eventually(t, "every descriptor is back", func() bool {
			g.client.CloseIdleConnections()
			return g.SpareDescriptors() == spare
		})
		if after := g.stats().Panics; after != before {
			t.Errorf("%d panics came after the last mine", after-before)
		}
	})
}

// poisoned panics at a request for /poison.
type poisoned struct{ message.Handler }

func (p poisoned) Open(downstream message.Stream, client *message.Client) message.Stream {
	return poisonedStream{p.Handler.Open(downstream, client)}
}

type poisonedStream struct{ message.Stream }

func (s poisonedStream) WriteHead(h *message.Head) {
	if h.Path == "/poison" {
		panic("poison")
	}
	s.Stream.WriteHead(h)
}

func TestAPanicCostsOneConnectionAndIsLoggedSparingly(t *testing.T) {
	var log bytes.Buffer
	g := startGateway(t, everythingTo(named(t, "ok")), func(o *dataplane.Options) { o.Log = slog.New(slog.NewTextHandler(&log, nil)) })
	g.Interpose(func(h message.Handler) message.Handler { return poisoned{h} })
	bystander := g.dial()
	const panics = 50
	for range panics {
		conn := g.dial()
		_, _ = io.WriteString(conn, "GET /poison HTTP/1.1\r\nHost: a\r\n\r\n")
		if got, err := io.ReadAll(conn); len(got) > 0 || err == nil || statusOver(bystander, "a") != http.StatusOK {
			t.Fatalf("got %q (%v), or the other connection failed", got, err)
		}
	}
	if g.OnEachLoop(func(*loop.Loop) { panic("posted") }) == nil || statusOver(bystander, "a") != http.StatusOK {
		t.Error("a posted function's panic was not reported, or cost a connection")
	}
	g.Quiesce()
	if s := g.stats(); s.Panics != panics+1 || s.Connections != 1 {
		t.Errorf("counted %d panics and %d connections", s.Panics, s.Connections)
	}
	if n := strings.Count(log.String(), "poisonedStream.WriteHead"); n == 0 || n > panics/5 {
		t.Errorf("the log has %d stacks:\n%s", n, log.String())
	}
}

type brokenKey struct{ crypto.Signer }

func (brokenKey) Sign(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) { panic("a broken key") }

func TestAPanicInAHandshakeCostsItsConnection(t *testing.T) {
	r, broken := everythingTo(named(t, "ok")), serverTLS("broken")
	broken.Certificates[0].PrivateKey = brokenKey{broken.Certificates[0].PrivateKey.(crypto.Signer)}
	g := startGateway(t, r)
	g.applyListeners(r, map[string]*config.Listener{"broken": {TLS: broken}, "sound": {TLS: serverTLS("sound")}})
	for range 3 { // more than may compute at once
		if statusOver(g.dialTLS("broken"), "broken") != 0 || statusOver(g.dialTLS("sound"), "sound") != http.StatusOK {
			t.Fatal("the wrong handshake failed")
		}
	}
	if s := g.stats(); s.Panics != 3 || s.Connections != 3 {
		t.Errorf("counted %d panics and %d connections", s.Panics, s.Connections)
	}
}

func TestAPanicInARelayCostsOneDatagram(t *testing.T) {
	engine, r := startEngine(t), &routes{}
	b, address := r.backend(1, serveDatagrams(t, "ok")), unusedAddress(t)
	eventually(t, "the relay has a port", func() bool {
		address = unusedAddress(t)
		engine.Apply(streamSnapshot(r, config.Address{IP: loopback, Port: address.Port(), UDP: true}, b))
		return len(engine.Unavailable()) == 0
	})
	conn := must(net.Dial("udp", address.String()))
	defer conn.Close()
	first := askWithin(conn, "first", patience)
	engine.BreakRelays(true)
	_, _ = io.WriteString(conn, "lost")
	eventually(t, "the relay has panicked", func() bool { return must(engine.Stats()).Panics == 1 })
	engine.BreakRelays(false)
	if got := askWithin(conn, "next", patience); got[1] != first[1] || got[2] != "next" {
		t.Errorf("after %q, got %q", first, got)
	}
}
