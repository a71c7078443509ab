package dataplane_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// noise is size bytes that depend on the size.
func noise(size int) io.Reader {
	return io.LimitReader(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, size))), int64(size))
}

func digest(r io.Reader) string {
	hash := sha256.New()
	n, err := io.Copy(hash, r)
	return fmt.Sprintf("%d %x %v", n, hash.Sum(nil), err)
}

// noiseBackend answers GET /SIZE with noise, counted or chunked, and anything else
// with the digest of its body.
func noiseBackend(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodGet {
		_, _ = io.WriteString(w, digest(request.Body))
		return
	}
	size := must(strconv.Atoi(request.URL.Path[1:]))
	if size%2 == 0 {
		w.Header().Set("Content-Length", strconv.Itoa(size))
	}
	_, _ = io.Copy(w, noise(size))
}

// transfer moves bodies of random sizes each way on several connections, and checks every byte.
func (g *gateway) transfer(rounds, largestShift int) {
	var clients sync.WaitGroup
	for seed := range uint64(6) {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for i := 0; i < rounds && !g.t.Failed(); i++ {
				size := random.IntN(1 << random.IntN(largestShift+1))
				want := digest(noise(size))
				if _, body := g.get(fmt.Sprint("/", size)); digest(strings.NewReader(body)) != want {
					g.t.Errorf("a download of %d bytes differs", size)
				}
				upload := must(http.NewRequest(http.MethodPost, g.url("/"), noise(size)))
				if size%2 == 0 {
					upload.ContentLength = int64(size)
				}
				if _, got := fetch(g.t, g.client, upload); got != want {
					g.t.Errorf("an upload arrived as %s, want %s", got, want)
				}
			}
		})
	}
	clients.Wait()
}

func TestBodiesOfEverySizeArriveWhole(t *testing.T) {
	startGateway(t, everythingTo(serveHTTP(t, listenOn(t, "127.0.0.1:0"), noiseBackend)), workers(2)).transfer(60, 23)
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// floods writes until the gateway stops taking, which must cost it little, and then
// has the other side read all of it.
func floods(from, to side, piece string) step {
	return func(p *play) {
		chunk := []byte(strings.Repeat(expand(piece), 1+64<<10/len(piece)))
		before, sent := heapInUse(), 0
		for err := error(nil); !errors.Is(err, os.ErrDeadlineExceeded); {
			_ = p.peer(from).SetWriteDeadline(time.Now().Add(300 * time.Millisecond))
			var n int
			n, err = p.peer(from).Write(chunk)
			if sent += n; sent > 1<<30 || err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				p.fatalf("the gateway took %d bytes that nobody read (%v)", sent, err)
			}
		}
		if grown := heapInUse() - before; grown > 1<<20 {
			p.fatalf("the heap grew by %d bytes", grown)
		}
		if n, err := io.CopyN(io.Discard, p.peer(to).in, int64(sent-len(chunk))); err != nil {
			p.fatalf("the %s got %d of %d bytes: %v", to, n, sent, err)
		}
	}
}

func TestAStalledReaderStallsTheWriter(t *testing.T) {
	const huge = "Content-Length: 99999999999||"
	for name, s := range map[string]script{
		"download":          plainRequest.then(backend.sends("HTTP/1.1 200 OK|"+huge), floods(backend, client, "x")),
		"upload":            {client.sends("PUT / HTTP/1.1|Host: a|" + huge), floods(client, backend, "x")},
		"tunnel down":       openTunnel.then(floods(backend, client, "x")),
		"tunnel up":         openTunnel.then(floods(client, backend, "x")),
		"interim responses": plainRequest.then(floods(backend, client, "HTTP/1.1 102 Processing||")),
		"pipelining":        {floods(client, client, "OPTIONS * HTTP/1.1|Host: a||")},
	} {
		t.Run(name, func(t *testing.T) { s.once(t) })
	}
}

func TestAnIdleConnectionCostsUnderOneKiB(t *testing.T) {
	const connections = 400
	g := startGateway(t, everythingTo(named(t, "ok")))
	g.get("/")
	conns := make([]*net.TCPConn, connections)
	for i := range conns {
		conns[i] = g.dial()
		_, _ = io.WriteString(conns[i], expand("GET / HTTP/1.1|Host: a||"))
		must(conns[i].Read(make([]byte, 1024)))
	}
	// The clients' own memory is in both readings.
	open := heapInUse()
	for _, conn := range conns {
		_ = conn.CloseWrite()
	}
	eventually(t, "they have closed", func() bool { return g.stats().Connections == 1 })
	if each := (open - heapInUse()) / connections; each > 1024 || each < 100 {
		t.Errorf("an idle connection holds %d bytes", each)
	}
}
