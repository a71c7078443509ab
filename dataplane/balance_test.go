package dataplane_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

func workers(n int) option { return func(o *dataplane.Options) { o.Workers = n } }

// tally counts the bodies of n requests.
func (g *gateway) tally(n int) map[string]int {
	seen := map[string]int{}
	for range n {
		_, body := g.get("/")
		seen[strings.TrimSpace(body)]++
	}
	return seen
}

func TestWeights(t *testing.T) {
	r := &routes{}
	r.prefix("/", config.Rule{Backends: []config.Backend{
		r.backend(0, named(t, "none")), r.backend(70, named(t, "most")), r.backend(20, named(t, "some")), {Weight: 10},
	}})
	seen := startGateway(t, r).tally(200)
	for name, want := range map[string]int{"none": 0, "most": 140, "some": 40, "the route's backend is invalid": 20} {
		if got := seen[name]; got < want-want/10 || got > want+want/10 {
			t.Errorf("%q got %d requests, want about %d", name, got, want)
		}
	}
}

func TestEndpointsTakeTurns(t *testing.T) {
	seen := startGateway(t, everythingTo(named(t, "a"), named(t, "b"), named(t, "c"))).tally(30)
	if seen["a"] != 10 || seen["b"] != 10 || seen["c"] != 10 {
		t.Errorf("got %v", seen)
	}
}

func TestALocalEndpointWinsOnlyTies(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	local := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/hold" {
			close(entered)
			<-release
		}
		_, _ = io.WriteString(w, "local")
	})
	r := everythingTo(named(t, "remote"), local)
	for _, service := range r.services {
		service.Endpoints[1].Locality = config.ThisNode
	}
	g := startGateway(t, r, workers(2))
	if seen := g.tally(10); seen["local"] != 10 {
		t.Fatalf("with both idle, got %v", seen)
	}
	var held sync.WaitGroup
	held.Go(func() { g.get("/hold") })
	<-entered
	if seen := g.tally(10); seen["remote"] != 10 {
		t.Errorf("with the local one busy, got %v", seen)
	}
	close(release)
	held.Wait()
}

func TestARefusedConnectionTriesAnotherAndTheEndpointReturns(t *testing.T) {
	down := unusedAddress(t)
	echo := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, request *http.Request) {
		_, _ = w.Write(must(io.ReadAll(request.Body)))
	})
	g := startGateway(t, everythingTo(unusedAddress(t), down, unusedAddress(t), echo))
	body := strings.Repeat("more than is kept for a replay", 10000)
	for range 8 {
		if status, got := fetch(t, g.client, must(http.NewRequest(http.MethodPost, g.url("/"), strings.NewReader(body)))); got != body {
			t.Fatalf("got %d and %d bytes", status, len(got))
		}
	}
	serveHTTP(t, listenOn(t, down.String()), func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "back") })
	eventually(t, "the endpoint is used again", func() bool { return g.tally(1)["back"] == 1 })
}

func TestAnEndpointThatKeepsFailingIsAvoided(t *testing.T) {
	broken := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if seen := startGateway(t, everythingTo(broken, named(t, "good"))).tally(100); seen["good"] < 90 {
		t.Errorf("got %v", seen)
	}
}

func TestPoolsOutliveSnapshotsButNotEndpoints(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startGateway(t, everythingTo(addressOf(listener)))
	apply := func(r *routes) step { return func(*play) { g.apply(r) } }
	oneMore.then(apply(everythingTo(addressOf(listener)))).then(oneMore...).
		then(apply(&routes{}), backend.isDropped(), apply(everythingTo(addressOf(listener)))).
		then(plainRequest...).then(apply(&routes{})).then(plainResponse...). // it finishes on its own snapshot
		then(backend.isDropped(), client.sends("GET / HTTP/1.1|Host: a||"), answered(404, "")).
		play(t, g, listener, 0)
}

func TestChangesUnderLoadFailNothing(t *testing.T) {
	a, b := named(t, "ok"), named(t, "ok")
	g := startGateway(t, everythingTo(a), workers(2))
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			if seen := g.tally(300); seen["ok"] != 300 {
				t.Errorf("got %v", seen)
			}
		})
	}
	for range 100 {
		for _, r := range []*routes{everythingTo(a, b), everythingTo(b), everythingTo(a)} {
			g.apply(r)
			g.Quiesce()
		}
	}
	clients.Wait()
}
