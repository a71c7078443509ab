package dataplane_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"sluice.dev/sluice/dataplane"
)

// framePeer scripts one end of an HTTP/2 connection.
type framePeer struct {
	*http2.Framer
	t       *testing.T
	conn    net.Conn
	block   bytes.Buffer
	encoder *hpack.Encoder
}

func newFramePeer(t *testing.T, conn net.Conn, settings ...http2.Setting) *framePeer {
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	p := &framePeer{Framer: http2.NewFramer(conn, conn), t: t, conn: conn}
	p.AllowIllegalWrites, p.ReadMetaHeaders, p.encoder = true, hpack.NewDecoder(4096, nil), hpack.NewEncoder(&p.block)
	_ = p.WriteSettings(settings...)
	return p
}

func (g *gateway) dialFrames(t *testing.T, settings ...http2.Setting) *framePeer {
	conn := g.dial()
	_, _ = io.WriteString(conn, http2.ClientPreface)
	return newFramePeer(t, conn, settings...)
}

func acceptFrames(t *testing.T, listener *net.TCPListener, settings ...http2.Setting) *framePeer {
	_ = listener.SetDeadline(time.Now().Add(patience))
	conn := must(listener.Accept())
	must(io.ReadFull(conn, make([]byte, len(http2.ClientPreface))))
	return newFramePeer(t, conn, settings...)
}

// headers sends names and values in turn.
func (p *framePeer) headers(id uint32, end bool, pairs ...string) {
	p.block.Reset()
	for i := 0; i < len(pairs); i += 2 {
		_ = p.encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1]})
	}
	fragment := p.block.Next(16000)
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: fragment, EndStream: end, EndHeaders: p.block.Len() == 0})
	for p.block.Len() > 0 {
		fragment = p.block.Next(16000)
		_ = p.WriteContinuation(id, p.block.Len() == 0, fragment)
	}
}

func (p *framePeer) request(id uint32, method string, end bool, more ...string) {
	p.headers(id, end, append([]string{":method", method, ":scheme", "http", ":authority", "a", ":path", "/"}, more...)...)
}

// next describes the next frame that is not housekeeping.
func (p *framePeer) next() string {
	for {
		frame, err := p.ReadFrame()
		if err != nil {
			return "closed"
		}
		switch f := frame.(type) {
		case *http2.SettingsFrame:
			if !f.IsAck() {
				_ = p.WriteSettingsAck()
			}
		case *http2.MetaHeadersFrame:
			return fmt.Sprint("HEADERS ", f.StreamID, " ", f.PseudoValue("status"), f.PseudoValue("method"))
		case *http2.DataFrame:
			return fmt.Sprint("DATA ", f.StreamID, " ", len(f.Data()), " ", f.StreamEnded())
		case *http2.RSTStreamFrame:
			return fmt.Sprint("RST ", f.StreamID, " ", f.ErrCode)
		case *http2.GoAwayFrame:
			return fmt.Sprint("GOAWAY ", f.LastStreamID, " ", f.ErrCode)
		case *http2.PingFrame:
			if !f.IsAck() {
				return "PING"
			}
		}
	}
}

func (p *framePeer) expect(frames ...string) {
	p.t.Helper()
	for _, want := range frames {
		if got := p.next(); got != want {
			p.t.Fatalf("got %q, want %q", got, want)
		}
	}
}

// skipTo passes over frames until one ends with want.
func (p *framePeer) skipTo(want string) {
	p.t.Helper()
	for got := p.next(); !strings.HasSuffix(got, want); got = p.next() {
		if got == "closed" {
			p.t.Fatalf("closed before %q", want)
		}
	}
}

func TestNothingInHTTP2ChangesTheFramingOfHTTP1(t *testing.T) {
	var served atomic.Int32
	g := startGateway(t, http1.routesTo(t, func(_ http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(r.Body); err == nil {
			served.Add(1)
		}
	}))
	p, id := g.dialFrames(t), uint32(1)
	refused := func() {
		t.Helper()
		p.expect(fmt.Sprint("RST ", id, " PROTOCOL_ERROR"))
		id += 2
	}
	for _, field := range [][2]string{
		{"a", "b\r\nc: d"}, {"a", "b\n"}, {"a", "\x00"}, {"a: b\r\nc", "d"}, {"a b", "c"}, {"Upper", "a"}, {"", "a"},
		{"transfer-encoding", "chunked"}, {"connection", "close"}, {"upgrade", "websocket"}, {"keep-alive", "1"}, {"te", "gzip"},
		{"content-length", "1"}, {"content-length", "-0"}, {"host", "b"}, {":path", "/"}, {":status", "200"}, {":protocol", "websocket"},
	} {
		p.request(id, "GET", true, field[0], field[1])
		refused()
	}
	for _, line := range [][3]string{
		{"GET / HTTP/1.1\r\n\r\nGET", "a", "/"}, {"", "a", "/"}, {"GET", "a\r\nb: c", "/"}, {"GET", "a b", "/"}, {"GET", "u@a", "/"},
		{"GET", "a", "/ HTTP/1.1\r\n"}, {"GET", "a", "/a b"}, {"GET", "a", "http://b/"}, {"GET", "a", ""}, {"GET", "a", "*"},
	} {
		p.headers(id, true, ":method", line[0], ":scheme", "http", ":authority", line[1], ":path", line[2])
		refused()
	}
	for _, body := range []string{"x", "xyz"} {
		p.request(id, "POST", false, "content-length", "2")
		_ = p.WriteData(id, true, []byte(body))
		refused()
	}
	p.request(id, "POST", false)
	p.headers(id, true, "a", "b\r\n\r\nGET / HTTP/1.1")
	refused()

	p.request(id, "GET", true)
	if p.expect(fmt.Sprint("HEADERS ", id, " 200")); served.Load() != 1 {
		t.Errorf("the backend saw %d whole requests", served.Load())
	}
}

func TestHTTP2RequestsAsHTTP1(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startGateway(t, everythingTo(addressOf(listener)))
	p := g.dialFrames(t)
	send := func(f func()) step { return func(*play) { f() } }
	noContent := func(id int) script {
		return script{backend.sends("HTTP/1.1 204 No Content|Connection: keep-alive||"), send(func() { p.expect(fmt.Sprint("HEADERS ", id, " 204")) })}
	}
	script{
		send(func() { p.request(1, "GET", true, "cookie", "a=1", "x", "y", "cookie", "b=2", "x-real-ip", "x") }),
		backend.gets("GET / HTTP/1.1|Host: a|cookie: a=1; b=2|x: y|<forwarded>|"),
	}.then(noContent(1)...).then(
		send(func() { p.request(3, "POST", true) }), backend.gets("POST / HTTP/1.1|Host: a|<forwarded>Content-Length: 0||"),
	).then(noContent(3)...).then(
		send(func() {
			p.request(5, "GET", false)
			_ = p.WriteDataPadded(5, true, []byte("GET /hidden"), make([]byte, 9))
		}),
		backend.gets("GET / HTTP/1.1|Host: a|<forwarded>Transfer-Encoding: chunked||"), backend.getsChunked("GET /hidden"), backend.gets("|"),
	).then(noContent(5)...).then(
		send(func() { p.request(7, "GET", true) }), backend.gets("GET /"),
		send(func() { _ = p.WriteRSTStream(7, http2.ErrCodeCancel) }), backend.isDropped(),
	).play(t, g, listener, 0)
}

func TestHTTP2SplitAtEveryByte(t *testing.T) {
	var wire bytes.Buffer
	wire.WriteString(http2.ClientPreface)
	recorder := &framePeer{Framer: http2.NewFramer(&wire, nil)}
	recorder.encoder = hpack.NewEncoder(&recorder.block)
	_ = recorder.WriteSettings()
	recorder.request(1, "PUT", false)
	_ = recorder.WriteData(1, false, []byte("hello"))
	recorder.headers(1, true, "sum", "1")
	script{
		client.sends(wire.String()),
		backend.gets("PUT / HTTP/1.1|Host: a|<forwarded>Transfer-Encoding: chunked||"), backend.getsChunked("hello"), backend.gets("sum: 1||"),
	}.run(t)
}

func TestFloodsEndTheirConnection(t *testing.T) {
	g := startGateway(t, everythingTo(addressOf(listenOn(t, "127.0.0.1:0"))))
	for name, flood := range map[string]func(p *framePeer, id uint32){
		"resets": func(p *framePeer, id uint32) {
			p.request(id, "GET", true)
			_ = p.WriteRSTStream(id, http2.ErrCodeCancel)
		},
		"resets after data": func(p *framePeer, id uint32) {
			p.request(id, "POST", false)
			_ = p.WriteData(id, false, []byte("x"))
			_ = p.WriteRSTStream(id, http2.ErrCodeCancel)
		},
		"provoked resets": func(p *framePeer, id uint32) {
			p.request(id, "GET", true)
			_ = p.WriteWindowUpdate(id, 0)
		},
		"too many streams": func(p *framePeer, id uint32) { p.request(id, "GET", true) },
		"pings":            func(p *framePeer, _ uint32) { _ = p.WritePing(false, [8]byte{}) },
		"settings":         func(p *framePeer, _ uint32) { _ = p.WriteSettings() },
		"continuations": func(p *framePeer, id uint32) {
			if id == 1 {
				_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: 1})
			}
			_ = p.WriteContinuation(1, false, nil)
		},
		"empty data": func(p *framePeer, id uint32) {
			if id == 1 {
				p.request(1, "POST", false)
			}
			_ = p.WriteData(1, false, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := g.dialFrames(t)
			var flooding sync.WaitGroup
			flooding.Go(func() {
				for id := uint32(1); id < 20000; id += 2 {
					flood(p, id)
				}
			})
			flooding.Wait()
			p.skipTo("ENHANCE_YOUR_CALM")
			p.expect("closed")
		})
	}
}

func TestAnOversizedHeaderListEndsItsConnection(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "ok")))
	var bomb []string // small on the wire, as the table holds the value
	for range 100 {
		bomb = append(bomb, "a", strings.Repeat("x", 4000))
	}
	for name, fields := range map[string][]string{"large": {"a", strings.Repeat("x", 70000)}, "endless": {"a", strings.Repeat("~", 1<<20)}, "bomb": bomb} {
		t.Run(name, func(t *testing.T) {
			p := g.dialFrames(t)
			p.request(1, "GET", true, fields...)
			p.expect("HEADERS 1 431", "DATA 1 25 true", "GOAWAY 1 NO_ERROR")
			p.skipTo("closed")
		})
	}
}

func TestHTTP2SendsOnlyWhatTheWindowsAllow(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "0123456789")), func(o *dataplane.Options) { o.Limits.SilenceTimeout = time.Second })
	p := g.dialFrames(t, http2.Setting{ID: http2.SettingInitialWindowSize, Val: 4})
	p.request(1, "GET", true)
	p.expect("HEADERS 1 200", "DATA 1 4 false")
	p.request(3, "GET", true) // is not held up by the first
	p.expect("HEADERS 3 200", "DATA 3 4 false")
	_ = p.WriteWindowUpdate(3, 100)
	p.expect("DATA 3 6 true")
	_ = p.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 5})
	p.expect("DATA 1 1 false", "RST 1 CANCEL") // after the silence limit
}

func TestAStalledStreamHoldsUpNoOther(t *testing.T) {
	for _, back := range []dialect{http1, h2c} {
		g := h2c.start(t, back.routesTo(t, noiseBackend))
		stalled, err := g.client.Get(g.url("/100000000"))
		if err != nil {
			t.Fatal(err)
		}
		g.transfer(3, 21)
		if got := digest(stalled.Body); got != digest(noise(100000000)) {
			t.Errorf("the stalled response ended as %s", got)
		}
		stalled.Body.Close()
	}
}

func TestShutdownLosesNoHTTP2Request(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "ok")))
	p, done := g.dialFrames(t), make(chan error, 1)
	p.request(1, "GET", true)
	p.expect("HEADERS 1 200", "DATA 1 2 true")
	go func() { done <- g.Shutdown(context.Background()) }()
	p.expect("GOAWAY 2147483647 NO_ERROR", "PING")
	p.request(3, "GET", true) // as if it had crossed the GOAWAY
	_ = p.WritePing(true, [8]byte{})
	seen := map[string]bool{}
	for got := p.next(); got != "closed"; got = p.next() {
		seen[got] = true
	}
	p.conn.Close()
	if err := <-done; err != nil || !seen["GOAWAY 3 NO_ERROR"] || !seen["DATA 3 2 true"] {
		t.Errorf("Shutdown returned %v, after %v", err, seen)
	}
}

func TestARequestThatABackendTurnsAwayGoesAgain(t *testing.T) {
	const size = 1 << 20 // more than can be replayed
	wide := http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 30}
	for name, refuse := range map[string]func(*framePeer){
		"GOAWAY": func(p *framePeer) { _ = p.WriteGoAway(0, http2.ErrCodeNo, nil) },
		"REFUSED_STREAM": func(p *framePeer) {
			_, _ = p.WriteRSTStream(1, http2.ErrCodeRefusedStream), p.WriteGoAway(1, http2.ErrCodeNo, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			listener := listenOn(t, "127.0.0.1:0")
			g := startGateway(t, h2c.spokenBy(everythingTo(addressOf(listener))))
			var request sync.WaitGroup
			defer request.Wait()
			request.Go(func() {
				if _, got := fetch(t, g.client, must(http.NewRequest(http.MethodPost, g.url("/"), noise(size)))); got != digest(noise(size)) {
					t.Errorf("the upload arrived as %s", got)
				}
			})
			first := acceptFrames(t, listener, wide)
			_ = first.WriteWindowUpdate(0, 1<<30)
			first.expect("HEADERS 1 POST")
			time.Sleep(50 * time.Millisecond) // for the gateway to send all that it dares
			_ = listener.SetDeadline(time.Time{})
			h2c.serve(t, listener, noiseBackend)
			g.Hold(func() { refuse(first) })
		})
	}
}

func TestAWholeResponseOutlivesItsBackendConnection(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startGateway(t, h2c.spokenBy(everythingTo(addressOf(listener))))
	front := g.dialFrames(t, http2.Setting{ID: http2.SettingInitialWindowSize, Val: 0})
	front.request(1, "GET", true)
	back := acceptFrames(t, listener)
	back.expect("HEADERS 1 GET")
	back.headers(1, false, ":status", "200")
	for range 3 {
		_ = back.WriteData(1, false, make([]byte, 1000))
	}
	back.headers(1, true, "sum", "1")
	_ = back.conn.(*net.TCPConn).CloseWrite()
	back.skipTo("closed")
	front.expect("HEADERS 1 200")
	_ = front.WriteWindowUpdate(1, 10000)
	total := 0
	for got, n := front.next(), 0; got != "HEADERS 1 "; got, total = front.next(), total+n {
		if _, err := fmt.Sscanf(got, "DATA 1 %d false", &n); err != nil {
			t.Fatalf("got %q", got)
		}
	}
	if total != 3000 {
		t.Errorf("got %d bytes", total)
	}
}

func TestABackendsStreamLimitOpensMoreConnections(t *testing.T) {
	const requests = 12
	var arrived, clients sync.WaitGroup
	arrived.Add(requests)
	listener := listenOn(t, "127.0.0.1:0")
	server := &http.Server{Protocols: h2c.protocols(), HTTP2: &http.HTTP2Config{MaxConcurrentStreams: 5}}
	server.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	})
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	g := h2c.start(t, h2c.spokenBy(everythingTo(addressOf(listener))))
	for range requests {
		clients.Go(func() {
			if status, body := g.get("/"); status != http.StatusOK {
				t.Errorf("got %d %s", status, body)
			}
		})
	}
	clients.Wait()
}

func TestABackendThatIsNotHTTP2Gets502(t *testing.T) {
	if status, body := startGateway(t, h2c.spokenBy(everythingTo(named(t, "old")))).get("/"); status != http.StatusBadGateway {
		t.Errorf("got %d %s", status, body)
	}
}

func TestAnUnfinishedHTTP2HeadTimesOut(t *testing.T) {
	p := startGateway(t, everythingTo(named(t, "ok")), func(o *dataplane.Options) { o.Limits.HeadTimeout = 500 * time.Millisecond }).dialFrames(t)
	p.request(1, "GET", true)
	p.skipTo("true")
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: 3})
	p.expect("GOAWAY 1 ENHANCE_YOUR_CALM", "closed")
}
