package dataplane_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher/cow"
)

func replacing(o *dataplane.Options) { o.Replace = true }
func ordinary(*dataplane.Options)    {}

func shutDown(t *testing.T, engine *dataplane.Engine) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := engine.Shutdown(ctx); err != nil {
		t.Error(err)
	}
}

// load never sends a request twice, so that its clients cannot hide a failure.
type load struct {
	t       *testing.T
	clients sync.WaitGroup
	answers [4]atomic.Int64 // by port, less firstLoadPort
}

const firstLoadPort, requestsPerClient = 8000, 100_000

// start runs keep-alive clients that share their connections, and one that never does.
func (l *load) start(ctx context.Context, port int, d dialect) {
	url := fmt.Sprint(map[bool]string{false: "http", true: "https"}[d.tls], "://127.0.0.1:", firstLoadPort+port)
	for clients, keepAlive := range map[int]bool{4: true, 1: false} {
		client := newClient(l.t)
		transport := client.Transport.(*http.Transport)
		transport.Protocols, transport.DisableKeepAlives = d.protocols(), !keepAlive
		transport.TLSClientConfig = &tls.Config{ServerName: "gateway", RootCAs: trusted.pool}
		for range clients {
			l.clients.Go(func() {
				for i := 0; i < requestsPerClient && ctx.Err() == nil && !l.t.Failed(); i++ {
					l.post(client, url, fmt.Sprint(d.name, i))
					l.answers[port].Add(1)
					time.Sleep(time.Millisecond)
				}
			})
		}
	}
}

func (l *load) post(client *http.Client, url, text string) {
	var sent atomic.Bool
	ctx := httptrace.WithClientTrace(context.Background(), &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(text)))
	// net/http needs a new body even if a GOAWAY made it choose another connection
	// before it wrote anything.
	request.GetBody = func() (io.ReadCloser, error) {
		if sent.Load() {
			return nil, errors.New("the request was lost after it was sent")
		}
		return io.NopCloser(strings.NewReader(text)), nil
	}
	if status, body := fetch(l.t, client, request); status != http.StatusOK || body != text {
		l.t.Errorf("%s got %d %q", text, status, body)
	}
}

// awaitProgress waits until every dialect has had some more answers.
func (l *load) awaitProgress() {
	for i := range l.answers {
		enough := l.answers[i].Load() + 20
		eventually(l.t, "the load moves on", func() bool { return l.answers[i].Load() >= enough || l.t.Failed() })
	}
}

func TestUpgradesLoseNothing(t *testing.T) { inEachMode(t, upgradeUnderLoad) }

func upgradeUnderLoad(t *testing.T, mode option) {
	var served, sent atomic.Int64
	r := http1.routesTo(t, func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	})
	snapshot := &config.Snapshot{Services: cow.From(r.services)}
	for i, d := range dialects {
		if r.tls = nil; d.tls {
			r.tls = serverTLS("gateway")
		}
		snapshot.Ports = append(snapshot.Ports, r.snapshot(config.Address{IP: loopback, Port: uint16(firstLoadPort + i)}).Ports...)
	}
	current, l := serving(t, snapshot, mode, replacing), &load{t: t}
	ctx, stop := context.WithCancel(t.Context())
	defer l.clients.Wait()
	defer stop()
	for i, d := range dialects {
		l.start(ctx, i, d)
	}
	for generation := range 4 {
		l.awaitProgress()
		next := serving(t, snapshot, mode, replacing)
		if generation == 1 { // a rollback
			l.awaitProgress()
			current, next = next, current
		}
		if generation%2 == 0 {
			current.Retire()
			l.awaitProgress()
		}
		shutDown(t, current)
		current = next
	}
	l.awaitProgress()
	stop()
	l.clients.Wait()
	for i := range l.answers {
		sent.Add(l.answers[i].Load())
	}
	if t.Logf("%d requests", sent.Load()); served.Load() != sent.Load() {
		t.Errorf("the backend saw %d", served.Load())
	}
}
