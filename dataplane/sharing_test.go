package dataplane_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/config"
)

// Clients share HTTP/2 connections to a backend, and must not harm each other there.

// sharedBackend echoes, but at /hold it only starts a response.
func sharedBackend(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/hold" {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	if n, _ := io.Copy(w, r.Body); n == 0 {
		_, _ = w.Write(make([]byte, 250<<10))
	}
}

// expectUnharmed runs abuse beside a stream that is already open, and then checks
// that stream and a new request.
func expectUnharmed(t *testing.T, abuse func(*gateway)) {
	g := startGateway(t, h2c.routesTo(t, sharedBackend))
	open := g.dialFrames(t)
	open.headers(1, false, ":method", "POST", ":scheme", "http", ":authority", "a", ":path", "/")
	_ = open.WriteData(1, false, []byte("x"))
	g.get("/")
	abuse(g)
	_ = open.WriteData(1, true, []byte("y"))
	open.expect("HEADERS 1 200", "DATA 1 2 false", "DATA 1 0 true")
	body := strings.Repeat("x", 10000)
	if _, got := fetch(t, g.client, must(http.NewRequest(http.MethodPost, g.url("/"), strings.NewReader(body)))); got != body {
		t.Errorf("a new request got %.50q", got)
	}
}

func TestUnreadResponsesHarmNoOtherClient(t *testing.T) {
	expectUnharmed(t, func(g *gateway) {
		p := g.dialFrames(t, http2.Setting{ID: http2.SettingInitialWindowSize, Val: 0})
		for id := uint32(1); id < 200; id += 2 { // more in all than the connection's window
			p.request(id, "GET", true)
			p.next()
		}
	})
}

func TestAnUnreadUploadHarmsNoOtherClient(t *testing.T) {
	for _, framing := range []string{"Content-Length: 99999999||", "Transfer-Encoding: chunked||fffffff|"} {
		expectUnharmed(t, func(g *gateway) {
			conn := g.dial()
			_, _ = io.WriteString(conn, expand("POST /hold HTTP/1.1|Host: a|"+framing))
			_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
			_, _ = conn.Write(make([]byte, 50<<20))
		})
	}
}

func TestCancelledContinuesHarmNoOtherClient(t *testing.T) {
	expectUnharmed(t, func(g *gateway) {
		for range 6 {
			p := g.dialFrames(t)
			for id := uint32(1); id < 400; id += 2 {
				p.request(id, "POST", false, "expect", "100-continue")
				p.next()
				_ = p.WriteRSTStream(id, http2.ErrCodeCancel)
			}
		}
	})
}

func TestARequestThatCouldCloseAConnectionGoesAlone(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	p := startGateway(t, h2c.spokenBy(everythingTo(addressOf(listener)))).dialFrames(t)
	p.request(1, "GET", true)
	shared := acceptFrames(t, listener)
	shared.expect("HEADERS 1 GET")

	p.request(3, "PUT", true, "cookie", strings.Repeat("x", 9000))
	acceptFrames(t, listener).expect("HEADERS 1 PUT")

	// One that has done so gets one more chance.
	p.request(5, "POST", true)
	shared.expect("HEADERS 3 POST")
	_ = shared.WriteGoAway(1, http2.ErrCodeCompression, nil)
	alone := acceptFrames(t, listener)
	alone.expect("HEADERS 1 POST")
	_ = alone.WriteGoAway(0, http2.ErrCodeCompression, nil)
	p.expect("HEADERS 5 502")
}

func TestADeafConnectionGetsNoMoreRequests(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startGateway(t, h2c.spokenBy(ruleTo(config.Rule{Timeouts: config.Timeouts{Set: true, Request: time.Second}}, addressOf(listener))))
	p := g.dialFrames(t)
	p.request(1, "GET", true)
	acceptFrames(t, listener) // greets, and then reads nothing
	p.expect("HEADERS 1 504")
	_ = listener.SetDeadline(time.Time{})
	h2c.serve(t, listener, sharedBackend)
	if status, _ := g.get("/"); status != http.StatusOK {
		t.Errorf("got %d", status)
	}
}

// moodyBackend fails in several ways, and otherwise answers with the body's digest.
func moodyBackend(w http.ResponseWriter, r *http.Request) {
	switch rand.N(8) {
	case 0:
		panic(http.ErrAbortHandler)
	case 1:
		time.Sleep(60 * time.Millisecond)
		fallthrough
	case 2:
		w.WriteHeader(http.StatusInternalServerError)
	case 3:
		w.Header().Set("Connection", "close")
		fallthrough
	default:
		_, _ = io.WriteString(w, digest(r.Body))
	}
}

func TestFaultsOnBothSidesCorruptAndHangNothing(t *testing.T) {
	forEachPairing(t, func(t *testing.T, front, back dialect) {
		r := &routes{}
		moody := func() config.Backend {
			listener := listenOn(t, "127.0.0.1:0")
			back.serve(t, listener, moodyBackend)
			return r.backend(1, addressOf(listener), unusedAddress(t))
		}
		g := front.start(t, back.spokenBy(r.prefix("/", config.Rule{
			Backends: []config.Backend{moody()},
			Filters:  config.Filters{Mirrors: []config.Mirror{{Service: moody().Service, Numerator: 1, Denominator: 1}}},
			Retry:    &config.Retry{Codes: []int{500}, Attempts: 2},
			Timeouts: config.Timeouts{Set: true, BackendRequest: 50 * time.Millisecond},
		})))
		var clients sync.WaitGroup
		for seed := range uint64(6) {
			clients.Go(func() {
				for random, i := rand.New(rand.NewPCG(seed, 0)), 0; i < 20; i++ {
					g.uploadOrGiveUp(random.IntN(1<<random.IntN(19)), []time.Duration{patience / 2, patience / 2, time.Millisecond}[i%3])
				}
			})
		}
		clients.Wait()
	})
}

func (g *gateway) uploadOrGiveUp(size int, limit time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	response, err := g.client.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, g.url("/"), noise(size))))
	if err == nil {
		defer response.Body.Close()
		var got []byte
		if got, err = io.ReadAll(response.Body); err == nil && response.StatusCode == http.StatusOK && string(got) != digest(noise(size)) {
			g.t.Errorf("%d bytes arrived as %s", size, got)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) && limit > time.Second {
		g.t.Errorf("an upload of %d bytes hung", size)
	}
}
